"""A game written for arcengine. Loading one changes the process, so only the game process imports this."""

import inspect
import os
import sys
from pathlib import Path
from types import ModuleType

from arcengine import ActionInput, ARCBaseGame, GameAction

from twin.errors import BadInputError
from twin.frames import CLICK, Action
from twin.games.engine import About, Answer


class ArcEngine:
    def __init__(self, game: ARCBaseGame) -> None:
        self._game = game
        actions = tuple(int(getattr(action, "value", action)) for action in game._available_actions)
        self.about = About(int(game.win_score), actions)

    def step(self, action: Action) -> Answer:
        data = {"x": action.x, "y": action.y} if action.id == CLICK else {}
        answer = self._game.perform_action(ActionInput(id=GameAction.from_id(action.id), data=data), raw=True)
        return {**dict(answer), "frame": answer.frame, "state": answer.state.name}

    def close(self) -> None:
        pass


def load(source: str, class_name: str, root: str, seed: int) -> ArcEngine:
    """As if Python had been started in `root`, where a collection keeps the modules and files that its games share."""
    os.chdir(root)
    sys.path.insert(0, root)
    path = Path(source)
    module = sys.modules["arc_game"] = ModuleType("arc_game")
    module.__file__ = source
    exec(compile(path.read_bytes(), path.name, "exec", dont_inherit=True), vars(module))
    found = vars(module).get(class_name)
    if not (isinstance(found, type) and issubclass(found, ARCBaseGame)):
        raise BadInputError(f"{path.name} defines no ARCBaseGame called {class_name}")
    arguments = {"seed": seed} if "seed" in inspect.signature(found).parameters else {}
    return ArcEngine(found(**arguments))  # type: ignore[arg-type]
