import math
import random
import runpy
from collections import deque
from itertools import pairwise
from pathlib import Path

import pytest

from tests.games.plays import SOLUTIONS, play, solution
from twin.facts import facts
from twin.frames import RESET, Action, digest
from twin.games.catalog import open_game
from twin.kit import objects

FUEL = [28, 90, 75]


@pytest.fixture(params=SOLUTIONS)
def name(request):
    return request.param


@pytest.fixture
def twin(name):
    facts.load({})
    facts.replace({("hole", "fuel", level): fuel for level, fuel in enumerate(FUEL)})
    grid_form = {"parse": lambda grid, level: grid, "render": lambda grid: grid, "key": digest}
    yield grid_form | runpy.run_path(str(Path(__file__).parents[1] / "twins" / f"{name}.py"))
    facts.load({})


def moves(entry):
    if 6 in entry.available:
        return [Action(*lamp.click) for lamp in objects(entry.frame, background=5)]
    return [Action(button) for button in entry.available]


def shortest(twin, entry):
    start = twin["parse"](entry.frame, entry.level)
    queue, seen, actions = deque([(start, 0)]), {twin["key"](start)}, moves(entry)
    while True:
        state, length = queue.popleft()
        for after in (twin["step"](state, action) for action in actions):
            if twin["goal_reached"](after):
                return length + 1
            if twin["key"](after) not in seen:
                seen.add(twin["key"](after))
                queue.append((after, length + 1))


def test_each_game_can_be_won_and_its_baselines_follow_the_stated_rule(name, twin):
    game = open_game(name)
    log = play(game, solution(name))
    lengths = [shortest(twin, entry) for entry in log if entry.starts]
    assert log[-1].phase == "won"
    assert lengths == [len(level) for level in SOLUTIONS[name]]
    assert game.info.baselines == tuple(math.ceil(1.5 * length) + 5 for length in lengths)
    assert game.open()[1] == len(lengths) >= 3


def test_each_twin_predicts_random_play_and_the_solution_on_every_level(name, twin):
    game, rng = open_game(name), random.Random(0)
    log = play(game)
    for level, winning in enumerate(SOLUTIONS[name]):
        for _ in range(100):
            click = Action(6, rng.randrange(64), rng.randrange(64))
            action = click if name == "lamps" else rng.choice(moves(log[-1]))
            tried = play(game, [RESET if log[-1].phase == "game_over" else action], log)
            log = log if tried[-1].cleared else tried
        log = play(game, winning if log[-1].starts else [0, *winning], log)
        assert log[-1].level == level + 1
    state = None
    for entry in log:
        if entry.action != RESET:
            state = twin["step"](state, entry.action)
            assert twin["goal_reached"](state) == entry.cleared
            assert twin.get("game_over", lambda _: False)(state) == (entry.phase == "game_over")
        if entry.starts:
            state = twin["parse"](entry.frame, entry.level)
        assert digest(twin["render"](state)) == entry.digest


def test_gusts_can_be_won_and_its_luck_follows_the_seed():
    def walk(seed):
        game = open_game("gusts", seed=seed)
        return play(game, [2, 2, 4, 4, 4, 4, 4, 1, 1, 4, 4, 4, 4, 4, 2, 2, 4, 4, 4, 4, 4])

    logs = [walk(seed) for seed in range(6)]
    assert {log[-1].phase for log in logs} == {"won", "game_over"}
    assert logs[0] == walk(0)


def test_in_ferry_the_frame_is_not_the_state_and_the_fuel_runs_out():
    log = play(open_game("ferry"), SOLUTIONS["ferry"][0] + [3] * FUEL[1])
    pairs = {(before.digest, after.digest) for before, after in pairwise(log[3:])}
    assert len({before for before, _ in pairs}) < len(pairs)
    assert [entry.phase for entry in log[-2:]] == ["playing", "game_over"]
