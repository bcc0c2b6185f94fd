"""An environment as a game: each seeded episode is a level."""

from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from random import Random
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import find_highest_version, get_env_id, parse_env_id
from gymnasium.spaces import Discrete

from twin.errors import BadInputError
from twin.frames import Action, Grid
from twin.games.base import BUTTONS, MAX_LEVELS, GameManual
from twin.games.gym.drawing import Drawing
from twin.games.rules import Outcome, RulesEngine

# Packages that register environments as they are imported. A name can never add to these.
with suppress(ImportError):
    import_module("minigrid")


class Episodes:
    def __init__(self, env: gymnasium.Env[Any, Any], seed: int, episodes: int) -> None:
        space = env.action_space
        if not isinstance(space, Discrete):
            raise BadInputError(f"its actions are not discrete: {space}")
        if space.n > len(BUTTONS):
            raise BadInputError(f"it has {space.n} actions, and the limit is {len(BUTTONS)}")
        self._env, self._seed, self._first_action, self._drawing = env, seed, int(space.start), Drawing(env)
        self._best_ordinary_reward: float | None = None  # of the steps that ended no episode
        self._started = False
        self.levels, self.actions = episodes, BUTTONS[: space.n]
        self.manual = GameManual(self.actions, episodes=True, panels=self._drawing.panels)
        self.start(0, Random())  # an observation that cannot be drawn is refused before a run begins

    def start(self, level: int, random: Random) -> Grid:
        self._started = False
        return self._drawing.draw(self._env.reset(seed=(self._seed * MAX_LEVELS + level) % 2**63)[0])

    def step(self, action: Action, random: Random) -> tuple[Grid, Outcome]:
        if not self._started:  # the episode's seed chose its start; left alone, it would also repeat the luck
            self._env.unwrapped.np_random, self._started = np.random.default_rng(random.getrandbits(64)), True
        observation, reward, terminated, truncated, info = self._env.step(self._first_action + BUTTONS.index(action.id))
        frame, best = self._drawing.draw(observation), self._best_ordinary_reward
        if terminated or truncated:
            return frame, "cleared" if self._succeeded(float(reward), terminated, info) else "lost"
        self._best_ordinary_reward = float(reward) if best is None else max(best, float(reward))
        return frame, "playing"

    def _succeeded(self, reward: float, terminated: bool, info: dict[str, Any]) -> bool:
        """Gymnasium has no word for success. Where every step costs, it is an ending that costs no more than a step."""
        for name in ("is_success", "success"):
            if name in info:
                return bool(info[name])
        best = self._best_ordinary_reward
        return terminated and (reward > 0 or (best is not None and best < 0 and reward >= best))


def load(name: str, seed: int, episodes: int) -> RulesEngine:
    """Only by way of the registry: `gymnasium.make` would import any module that a name mentions."""
    env = gymnasium.make(gymnasium.spec(full_id := _full_id(name)), disable_env_checker=True)
    engine = RulesEngine(Episodes(env, seed, episodes), seed)
    engine.about = replace(engine.about, id=f"gym:{full_id}")
    return engine


def _full_id(name: str) -> str:
    name = next((known for known in gymnasium.registry if known.lower() == name.lower()), name)
    namespace, stem, version = parse_env_id(name)
    return str(get_env_id(namespace, stem, find_highest_version(namespace, stem) if version is None else version))
