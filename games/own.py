"""A user's own game, given as an object or an import path. It is the user's code, so it runs in the user's process."""

import copy
import pkgutil
import re
import sys
from pathlib import Path
from typing import Any

from twin.errors import BadInputError
from twin.games.base import Game, GameInfo
from twin.games.engine import Engine, EngineError, game_code
from twin.games.local import LocalGame
from twin.games.rules import RulesEngine

IMPORT_PATH = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


def imported(path: str) -> Any:
    """The working folder is searched too, as it is by `python -m`."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        with game_code():
            return pkgutil.resolve_name(path)
    except EngineError as error:
        raise BadInputError(f"game {path} cannot be imported: {error}") from error


def own_game(given: Any, path: str | None, seed: int, episodes: int) -> Game:
    """`given` is a `Game`, `Rules` or a Gymnasium environment, or a class or function that makes one."""
    is_maker = isinstance(given, type) or (
        callable(given) and not hasattr(given, "step") and not isinstance(given, Game)
    )
    name = path or str(getattr(given, "__name__", type(given).__name__))
    try:
        with game_code():
            game = given() if is_maker else given
    except EngineError as error:
        raise BadInputError(f"game {name} fails to load: {error}") from error
    if isinstance(game, Game):
        if path:
            game.info = GameInfo(path, game.info.baselines, game.info.manual)  # so that a resume finds it
        return game

    def another() -> Any:
        """The object that was given is never played, so every engine starts from the same state."""
        return given() if is_maker else copy.deepcopy(given)

    def load_environment(seed: int, episodes: int) -> Engine:
        from twin.games.gym.episodes import Episodes

        return RulesEngine(Episodes(another(), seed, episodes), seed)

    if hasattr(game, "observation_space"):
        return LocalGame(GameInfo(name), load_environment, seed=seed, episodes=episodes)
    if missing := [part for part in ("actions", "start", "step") if not hasattr(game, part)]:
        raise BadInputError(f"{name} is not a game: it has no {' or '.join(missing)} (see docs/writing-a-game.md)")
    baselines = getattr(game, "baselines", ())
    if not (isinstance(baselines, list | tuple) and all(type(count) is int and count > 0 for count in baselines)):
        raise BadInputError(f"the baselines of {name} must be a list of whole numbers above 0")
    return LocalGame(GameInfo(name, tuple(baselines)), lambda seed: RulesEngine(another(), seed), seed=seed)
