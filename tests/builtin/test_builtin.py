import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import twin
from tests.builtin.toys import Noise, Ring, Walk, play
from twin.authors.builtin import level
from twin.authors.builtin.inducer import Inducer
from twin.authors.builtin.learners.toggles import _solution
from twin.authors.builtin.rules.families import FAMILIES
from twin.authors.builtin.rules.goals import FORMS
from twin.authors.builtin.source import twin_source
from twin.errors import StopRunError
from twin.frames import CLICK, RESET, Action
from twin.log import Transition
from twin.sandbox.predictor import Predictor

READABLE_BYTES = 17_500  # with its type annotations
ROOM = "........ .@...... ........ ...##... ...##... ......X. ........ ........"
WINDING = "@.#..... ..#.##.. ..#..#.. ..##.#.. .....#.. ######.. X....... ........"
KEYED = "........ .@.X.... ........ ........ .....k.. ........ ........ ........"
MINED = "@..!...X ...!.... ...!.... ...!.... ...!.... ...!.... ........ ........"
MIRRORED = "........ .@.#..@. ...#.... ........ ........ ........ ........ ........"
TURNED = [1, 2, 2, 11, 3, 1, 9, 3], [9, 9, 1, 2, 3, 11, 1, 2]


def actions_on(log, number):
    return sum(entry.level == number for entry in log[:-1])


def memorised(twin):
    return [key for key in map(json.loads, twin.facts) if key.startswith(("seen", "path"))]


@pytest.mark.parametrize(("game", "most"), [("maze", 80), ("ferry", 50), ("lamps", 40)])
def test_wins_the_practice_games_behind_the_gate(game, most, tmp_path):
    result = twin.play(game, out=tmp_path, author="builtin", sandbox="local")
    assert result.status == "won"
    assert result.actions <= most
    assert result.predicted_exactly > 0.5
    assert result.source_bytes < READABLE_BYTES


@pytest.mark.parametrize("palette", [(0, 3, 9, 14, 11, 8), (12, 5, 2, 7, 0, 15)])
def test_a_later_level_is_planned_by_the_shortest_route_in_any_colours(palette):
    log, _ = play(Walk(ROOM, WINDING, palette=palette))
    assert log[-1].phase == "won"
    assert actions_on(log, 1) <= 28 + 1  # the walls' colour may take one bump to learn


def test_a_sprite_that_is_covered_is_not_lost():
    log, author = play(Walk(KEYED))
    assert log[-1].phase == "won"
    assert len(log) < 25
    assert author.inducer.level.learners["moves"].outcomes["9"]["e"] == "under"


def test_a_hazard_is_met_once_in_the_whole_game():
    log, _ = play(Walk(MINED, " ".join(reversed(MINED.split()))))
    assert Counter(entry.phase for entry in log)["game_over"] == 1
    assert log[-1].phase == "won"


def test_mirrored_sprites_are_brought_together():
    log, _ = play(Walk(MIRRORED), limit=30)
    assert log[-1].phase == "won"


def test_a_ring_is_learned_and_turned_to_its_frame():
    log, author = play(Ring(*TURNED))
    assert log[-1].phase == "won"
    assert actions_on(log, 1) <= 10
    assert author.inducer.level.proven == [("match frames", 0, 0)]


def test_dead_clicks_put_off_things_of_the_same_shape():
    log, _ = play(Ring([1, 2, 2, 4, 3, 1, 9, 3]), limit=12)
    clicks = [entry.action for entry in log[1:]]
    before_buttons = clicks[: max(clicks.index(Action(CLICK, x, 57)) for x in (15, 45))]
    assert sum((click.y - 1, click.x - 1) in Ring.slots for click in before_buttons) <= 2  # of five colours


@pytest.mark.parametrize("modulus", [2, 3, 5])
def test_toggle_systems_are_solved(modulus):
    chance = np.random.default_rng(modulus)
    for _ in range(30):
        effects = chance.integers(0, 2, (9, 7))
        wanted = effects @ chance.integers(0, modulus, 7) % modulus
        counts = _solution(np.column_stack([effects, wanted]), modulus)
        assert (effects @ [counts.get(column, 0) for column in range(7)] % modulus == wanted).all()
    assert _solution(np.array([[1, 1], [1, 0]]), modulus) == {}


@pytest.mark.parametrize("game", [Walk(MINED, KEYED), Walk(MIRRORED), Ring(*TURNED), Noise(0), Noise(1)])
def test_the_twin_replays_the_log_at_every_stage(game, local_sandbox):
    log, inducer, gate = play(game, limit=40)[0], Inducer(), Predictor(local_sandbox)
    for end in [*range(1, len(log), 3), len(log)]:
        assert gate.replay(inducer.twin(log[:end]), log[:end]).clean


def test_only_what_no_rule_explains_is_memorised():
    walk, noise = play(Walk(WINDING))[0], play(Noise(0), limit=20)[0]
    assert len(memorised(Inducer().twin(walk))) == 1  # the win, which no proven goal foretold
    assert len(memorised(Inducer().twin(noise))) >= 15


def test_the_twin_depends_on_the_log_alone():
    log, author = play(Walk(MINED, KEYED), limit=30)
    assert author.inducer.twin(log) == Inducer().twin(log)


def test_a_seed_repeats_its_play_and_another_varies_it():
    plays = [tuple(entry.action for entry in play(Walk(KEYED), seed=seed)[0]) for seed in (0, 0, 1, 2, 3)]
    assert plays[0] == plays[1]
    assert len(set(plays)) >= 3


def test_a_long_level_forgets_boards_and_still_replays(monkeypatch, local_sandbox):
    monkeypatch.setattr(level, "MAX_BOARDS", 10)
    monkeypatch.setattr(level, "LEARNING_ACTIONS", 20)
    log, author = play(Noise(2), limit=80)
    assert len({entry.digest for entry in log}) > 30
    assert len(author.inducer.level.edges) <= 12
    assert Predictor(local_sandbox).replay(author.inducer.twin(log), log).clean


def test_a_game_that_cannot_be_replayed_is_named_as_such():
    log = play(Noise(0), limit=1)[0]
    other = Transition.after(log[0], log[1].action, [np.ones((64, 64), np.int8)], 0, "playing", log[0].available)
    with pytest.raises(StopRunError, match="two results"):
        Inducer().twin([*log, replace(log[0], action=RESET), other])


def test_the_source_holds_only_what_is_used():
    assert "class Moves" not in twin_source(frozenset({"toggles"}))
    for family in FAMILIES:
        for form in FORMS:
            source = twin_source(frozenset({family, form}))
            assert len(source.encode()) < READABLE_BYTES
            assert "authors" not in source
