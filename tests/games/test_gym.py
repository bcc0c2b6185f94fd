import json
import random
from dataclasses import asdict

import gymnasium
import minigrid  # noqa: F401
import numpy as np
import pytest
from gymnasium import spaces

from tests.games.plays import play
from twin.errors import BadInputError, StopRunError
from twin.frames import Action
from twin.games.base import GameManual, Panel
from twin.games.catalog import open_game
from twin.games.gym import tiles
from twin.games.gym.drawing import Drawing

CLIFF_ROUTE = [1, *[2] * 11, 3]


class Shows(gymnasium.Env):
    """Gives the observations in turn."""

    action_space = spaces.Discrete(2)

    def __init__(self, space, *observations):
        self.observation_space, self.observations = space, observations

    def reset(self, *, seed=None, options=None):
        self.at = 0
        return self.observations[0], {}

    def step(self, action):
        self.at += 1
        return self.observations[self.at], 0, False, False, {}


def wander(game, count):
    draw, log = random.Random(0), play(game)
    for _ in range(count):
        action = 0 if log[-1].phase == "game_over" else draw.choice(log[-1].available)
        log.append(game.act(Action(action), log))
    return log


def test_each_episode_is_a_level_and_the_session_keeps_their_number():
    game = open_game("GYM:cliffwalking-v1", episodes=3)
    log = play(game, CLIFF_ROUTE * 2)
    again = open_game("gym:CliffWalking")
    again.attach(log, json.loads(json.dumps(game.session())))
    last = play(again, CLIFF_ROUTE, log)[-1]
    assert (again.info.id, again.info.slug) == ("gym:CliffWalking-v1", "gym_CliffWalking-v1")
    assert (log[-1].phase, last.phase, last.level) == ("playing", "won", 3)
    assert log[13].winning_board is not None


def test_there_may_be_more_levels_than_arcengine_allows():
    rewards = Shows(spaces.Discrete(2), 0)
    rewards.step = lambda action: (1, 1, True, False, {})
    last = play(open_game(rewards, episodes=300), [1] * 300)[-1]
    assert (last.phase, last.level) == ("won", 300)


def test_after_a_loss_the_start_repeats_but_not_the_luck_and_the_log_can_be_rebuilt():
    game = open_game("gym:FrozenLake8x8-v1")
    log, attempts = play(game), set()
    for _ in range(4):
        start = len(log)
        while log[-1].phase == "playing":
            log = play(game, [2], log)
        attempts.add(tuple(entry.digest for entry in log[start:]))
        log = play(game, [0], log)
        assert log[-1].digest == log[0].digest
    assert len(attempts) == 4
    game.fresh().attach(log, {})
    assert game.info.manual == GameManual((1, 2, 3, 4), episodes=True, panels=(Panel("index", 0, 0, 8, 8, 8),))
    assert GameManual.from_json(json.loads(json.dumps(asdict(game.info.manual)))) == game.info.manual


def test_a_crash_on_the_first_step_is_a_loss_though_every_reward_was_negative():
    crashes = Shows(spaces.Discrete(2), 0)
    crashes.step = lambda action: (1, -1, True, False, {})
    assert play(open_game(crashes), [1])[-1].phase == "game_over"


@pytest.mark.parametrize("name", ["MiniGrid-UnlockPickup-v0", "MiniGrid-DoorKey-8x8-v0", "Taxi-v4"])
def test_frames_are_equal_exactly_when_the_environments_observations_are(name):
    game, env = open_game(f"gym:{name}", seed=2), gymnasium.make(name)
    log, seen = wander(game, 150), [env.reset(seed=2000)[0]]
    seen += [env.step(log[0].available.index(entry.action.id))[0] for entry in log[1:]]
    keys = [json.dumps(observation, default=lambda array: array.tolist()) for observation in seen]
    digests = [entry.digest for entry in log]
    assert 3 < len(set(keys)) == len(set(digests)) == len(set(zip(keys, digests, strict=True)))
    assert log[0].available == (1, 2, 3, 4, 5, 8, 9)[: env.action_space.n]


@pytest.mark.parametrize("is_player", [False, True])
def test_every_cell_of_a_view_has_a_tile_of_its_own(is_player):
    cells = [*tiles.PLAIN, *((kind, colour, state) for kind, state in tiles.SHAPES for colour in range(6))]
    assert len({tiles._tile(*cell, is_player).tobytes() for cell in cells}) == len(cells)


@pytest.mark.parametrize(
    "space",
    [
        spaces.Box(0, 9, (5, 7), np.int64),
        spaces.MultiBinary((6, 6, 3)),
        spaces.MultiDiscrete([3, 20]),
        spaces.Tuple([spaces.Discrete(32), spaces.Discrete(3, start=-1)]),
        spaces.Dict(at=spaces.Box(0, 4, (2,), np.int64), says=spaces.Text(2, charset="ab")),
    ],
)
def test_different_observations_get_different_frames(space):
    space.seed(0)
    drawing, samples = Drawing(Shows(space)), [space.sample() for _ in range(60)]
    assert len({drawing.draw(sample).tobytes() for sample in samples}) == len(set(map(repr, samples)))


def test_an_enlarged_picture_keeps_its_colours_and_one_of_too_many_stops_the_game():
    space = spaces.Box(0, 255, (128, 128, 3), np.uint8)
    flag, shades = np.zeros((2, 128, 128, 3), np.uint8)
    flag[:64] = 250, 50, 50
    shades[:, :, 2] = np.arange(128) // 4
    game = open_game(Shows(space, flag, shades))
    assert play(game)[0].frame[[0, 63], 0].tolist() == [8, 5]
    with pytest.raises(StopRunError, match="more than 16 colours"):
        play(game, [1])


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("CartPole-v1", r"float32 in shape \(4,\), is not a grid"),
        ("Pendulum-v1", "actions are not discrete"),
        ("Nowhere-v0", "Nowhere"),
        ("this:FrozenLake-v1", "with no module"),
    ],
)
def test_an_environment_that_does_not_fit_is_refused_with_the_reason(name, reason):
    with pytest.raises(BadInputError, match=reason):
        open_game(f"gym:{name}")
