"""A game on this machine. The log is the truth, and the engine is rebuilt from it whenever they part."""

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import reduce
from typing import Any

from twin.errors import BadInputError, StopRunError
from twin.frames import RESET, Action
from twin.games.answers import same_outcome, transition
from twin.games.base import GameInfo
from twin.games.baselines import true_baselines
from twin.games.engine import Engine, EngineError, game_code
from twin.log import Log, Transition


@dataclass(frozen=True)
class Difference:
    """The first entry of a log at which a fresh engine, given the same seed and actions, answered otherwise."""

    at: int
    logged: Transition
    fresh: Transition


class LocalGame:
    """`load(**setup)` gives a new engine. The setup, which is the seed and any other choice, goes in the session.

    A game whose own code fails stops the run as `blocked`. A random one plays on for as long as its engine lives.
    """

    def __init__(self, info: GameInfo, load: Callable[..., Engine], **setup: int) -> None:
        self._given, self._load, self._setup = info, load, setup
        self._played, self._trail = 0, 0  # how many entries the engine has given, and a hash of them all
        self._last: Transition | None = None
        try:
            with game_code():
                engine = load(**setup)
        except EngineError as error:
            raise BadInputError(f"game {info.id} fails to load: {error}") from error
        self._engine: Engine | None = engine
        about = engine.about
        is_arc = about.manual is None
        baselines = true_baselines(info.baselines, about.levels, about.actions) if is_arc else info.baselines
        self.info = GameInfo(about.id or info.id, baselines, about.manual)

    def open(self) -> tuple[Transition, int]:
        self.attach([], {})
        opening = self._step(RESET, None)
        return opening, self._engine.about.levels if self._engine else 0

    def session(self) -> dict[str, Any]:
        return {"version": 1, **self._setup}

    def secrets(self) -> dict[str, Any]:
        return {}

    def attach(self, log: Log, session: dict[str, Any], secrets: dict[str, Any] | None = None) -> None:
        setup = {name: session.get(name, value) for name, value in self._setup.items()}
        if setup != self._setup:
            self._setup = setup
            self._discard()
        if difference := self.replay(log):
            where = f"frame after action {difference.at}" if difference.at else "opening frame"
            cause = f"the game is random beyond its seed, or has changed: replaying its log gave another {where}"
            raise StopRunError("error", f"the game's process is gone, and cannot be rebuilt: {cause}")

    def act(self, action: Action, log: Log) -> Transition:
        if self._played != len(log) or self._last != log[-1]:
            self.attach(log, {})
        return self._step(action, log[-1])

    def recover(self, action: Action, log: Log) -> Transition:
        """An engine that took the action still has its answer. Any other is rebuilt by `act`."""
        last = self._last
        if last and last.action == action and self._trail == reduce(_extend, [*log, last], 0):
            return last
        return self.act(action, log)

    def close(self, finished: bool = False) -> None:
        self._discard()

    def fresh(self) -> "LocalGame":
        """The same game on an engine of its own, for measurements."""
        return LocalGame(self._given, self._load, **self._setup)

    def replay(self, log: Log) -> Difference | None:
        """Brings the engine to the end of the log, unless it answers otherwise on the way."""
        if self._trail != reduce(_extend, log[: self._played], 0):
            self._discard()
        for at in range(self._played, len(log)):
            answer = self._step(log[at].action, log[at - 1] if at else None)
            if not same_outcome(answer, log[at]):
                self._discard()
                return Difference(at, log[at], answer)
        return None

    def _step(self, action: Action, previous: Transition | None) -> Transition:
        where = f"on action {self._played} ({action})" if self._played else "as it opened"
        try:
            with game_code():
                self._engine = self._engine or self._load(**self._setup)
                answer = transition(previous, action, self._engine.step(action))
            self._played, self._trail, self._last = self._played + 1, _extend(self._trail, answer), answer
        except BaseException as error:
            self._discard()  # whatever interrupts a step leaves the engine half way through it
            if isinstance(error, EngineError):
                raise StopRunError("blocked", f"the game's own code failed {where}: {error}") from error
            raise
        return answer

    def _discard(self) -> None:
        engine, self._engine, self._played, self._trail, self._last = self._engine, None, 0, 0, None
        if engine:
            engine.close()


def _extend(trail: int, entry: Transition) -> int:
    return hash((trail, entry.action, entry.digest))


def first_difference(game: object, log: Log) -> Difference | None:
    """None if a fresh engine repeats the log, or fails before it differs, or the game is not local."""
    if isinstance(game, LocalGame):
        with suppress(StopRunError, BadInputError), closing(game.fresh()) as fresh:
            return fresh.replay(log)
    return None


def what_if(game: LocalGame, log: Log, at: int, action: Action) -> Transition:
    """A fresh engine's answer to an action after log entry `at`. For measurements after a run, never for play."""
    if not 0 <= at < len(log):
        raise BadInputError(f"the log has entries 0 to {len(log) - 1}, not {at}")
    with closing(game.fresh()) as fresh:
        return fresh.act(action, log[: at + 1])
