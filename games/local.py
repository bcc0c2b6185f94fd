"""A game that runs in this process. The log is the truth, and the engine is rebuilt from it whenever they part."""

from functools import reduce
from typing import Any

from twin.errors import BadInputError, StopRunError
from twin.frames import RESET, Action
from twin.games.answers import same_outcome
from twin.games.engine import Engine, EngineError
from twin.games.folders import Listing
from twin.log import Log, Transition


class RandomGameError(StopRunError):
    """The same actions gave other frames."""


class LocalGame:
    """A game whose own code fails, or that is random, stops the run as `blocked`: no twin could get past it."""

    def __init__(self, entry: Listing, seed: int = 0) -> None:
        self.info, self._entry, self._seed = entry.info, entry, seed
        self._played, self._trail, self._last = 0, 0, (RESET, "")  # entries, a hash of them all, and the latest
        try:
            self._engine: Engine | None = Engine(entry, seed)
        except EngineError as error:
            raise BadInputError(f"game {entry.id} fails to load: {error}") from error

    def open(self) -> tuple[Transition, int]:
        self.attach([], {})
        opening = self._step(RESET, None)
        return opening, self._engine.levels if self._engine else 0

    def session(self) -> dict[str, Any]:
        return {"version": 1, "seed": self._seed}

    def secrets(self) -> dict[str, Any]:
        return {}

    def attach(self, log: Log, session: dict[str, Any], secrets: dict[str, Any] | None = None) -> None:
        seed = session.get("seed", self._seed)
        if seed != self._seed or self._trail != reduce(_extend, log[: self._played], 0):
            self._seed = seed
            self._discard()
        for number in range(self._played, len(log)):
            if not same_outcome(self._step(log[number].action, log[number - 1] if number else None), log[number]):
                self._discard()
                where = f"frame after action {number}" if number else "opening frame"
                reason = f"the game is random, or has changed: replaying its log gave another {where}"
                raise RandomGameError("blocked", reason)

    def act(self, action: Action, log: Log) -> Transition:
        if self._played != len(log) or self._last != (log[-1].action, log[-1].digest):
            self.attach(log, {})
        return self._step(action, log[-1])

    def recover(self, action: Action, log: Log) -> Transition:
        """An engine that took the action is ahead of the log, so `act` rebuilds it first."""
        return self.act(action, log)

    def close(self, finished: bool) -> None:
        self._discard()

    def fresh(self) -> "LocalGame":
        """The same game on an engine of its own, for measurements."""
        return LocalGame(self._entry, self._seed)

    def _step(self, action: Action, previous: Transition | None) -> Transition:
        engine, played, trail = self._engine, self._played, self._trail
        self._discard()  # whatever interrupts the step leaves the engine half way through it
        try:
            engine = engine or Engine(self._entry, self._seed)
            answer = engine.step(action, previous)
        except EngineError as error:
            where = f"on action {played} ({action})" if played else "as it opened"
            raise StopRunError("blocked", f"the game's own code failed {where}: {error}") from error
        self._trail, self._last = _extend(trail, answer), (action, answer.digest)
        self._engine, self._played = engine, played + 1
        return answer

    def _discard(self) -> None:
        self._engine, self._played, self._trail = None, 0, 0


def _extend(trail: int, entry: Transition) -> int:
    return hash((trail, entry.action, entry.digest))


def is_random(game: object, log: Log) -> bool:
    """Whether a fresh engine fails to repeat the log. An online game cannot be replayed, so it gives False."""
    if isinstance(game, LocalGame):
        try:
            game.fresh().attach(log, {})
        except StopRunError:
            return True
    return False


def what_if(game: LocalGame, log: Log, at: int, action: Action) -> Transition:
    """A fresh engine's answer to an action after log entry `at`. For measurements after a run, never for play."""
    if not 0 <= at < len(log):
        raise BadInputError(f"the log has entries 0 to {len(log) - 1}, not {at}")
    return game.fresh().act(action, log[: at + 1])
