"""One instance of a game on arcengine, kept apart from the process around it and from other instances."""

import inspect
import random
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import CodeType
from typing import Any, TextIO

import numpy as np
from arcengine import ActionInput, ARCBaseGame, GameAction, GameState

from twin.frames import CLICK, Action
from twin.games.answers import transition
from twin.games.folders import Listing
from twin.log import Transition

_TURN = threading.RLock()  # stdout and the global generators belong to the whole process


class EngineError(Exception):
    """The game's own code failed."""


class _StandardResets(ARCBaseGame):
    """The engine's rule for RESET, less the ONLY_RESET_LEVELS variable, which would change what a log means."""

    def handle_reset(self) -> None:
        if self._action_count == 0 or self._state == GameState.WIN:
            self.full_reset()
        else:
            self.level_reset()


class _MutedThread:
    """Drops what one thread prints, and passes on what the others do."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.thread: int | None = threading.get_ident()

    def write(self, text: str) -> int:
        return len(text) if threading.get_ident() == self.thread else self.stream.write(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


@lru_cache(maxsize=32)
def _compiled(source: bytes, name: str) -> CodeType:
    return compile(source, name, "exec", dont_inherit=True)


class Engine:
    """The source is run afresh for each instance, since games keep state in their modules."""

    def __init__(self, entry: Listing, seed: int) -> None:
        self.levels = 0
        self._generators: tuple[Any, Any] = random.Random().getstate(), np.random.RandomState().get_state()
        with self._apart():
            source = entry.source()
            module: dict[str, Any] = {"__name__": f"arc_agi_3.{entry.id}"}
            exec(_compiled(source.read_bytes(), source.name), module)
            found = module.get(entry.class_name)
            if not (isinstance(found, type) and issubclass(found, ARCBaseGame)):
                raise LookupError(f"{source.name} defines no ARCBaseGame called {entry.class_name}")
            arguments = {"seed": seed} if "seed" in inspect.signature(found).parameters else {}
            self._game = type(found.__name__, (found, _StandardResets), {})(**arguments)

    def step(self, action: Action, previous: Transition | None) -> Transition:
        data = {"x": action.x, "y": action.y} if action.id == CLICK else {}
        with self._apart():
            answer = self._game.perform_action(ActionInput(id=GameAction.from_id(action.id), data=data), raw=True)
            self.levels = answer.win_levels or self.levels
            return transition(previous, action, {**dict(answer), "frame": answer.frame, "state": answer.state.name})

    @contextmanager
    def _apart(self) -> Iterator[None]:
        """Game code prints to nowhere, draws from its own global generators, and raises only `EngineError`."""
        with _TURN:
            ours, muted = _swap_generators(self._generators), _MutedThread(sys.stdout)
            sys.stdout = muted
            try:
                yield
            except (Exception, SystemExit) as error:
                raise EngineError(" ".join(f"{type(error).__name__}: {error}".split())[:300]) from error
            finally:
                self._generators, muted.thread = _swap_generators(ours), None
                if sys.stdout is muted:
                    sys.stdout = muted.stream


def _swap_generators(states: tuple[Any, Any]) -> tuple[Any, Any]:
    before = random.getstate(), np.random.get_state()
    random.setstate(states[0])
    np.random.set_state(states[1])
    return before
