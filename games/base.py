"""The interface that local and online games offer."""

from dataclasses import dataclass
from typing import Any, Protocol

from twin.frames import Action
from twin.log import Log, Transition


@dataclass(frozen=True)
class GameInfo:
    id: str
    baselines: tuple[int, ...] = ()  # human actions per level, where known


class Game(Protocol):
    """Failures are raised as `StopRunError`, with the cause named."""

    info: GameInfo

    def open(self) -> tuple[Transition, int]:
        """Starts the one playthrough: the opening frame, and the number of levels."""

    def session(self) -> dict[str, Any]:
        """What another process needs in order to go on, as JSON. Anyone may read it: it holds no credential."""

    def secrets(self) -> dict[str, Any]:
        """The credentials that go with the session, as JSON. They may change with every action."""

    def attach(self, log: Log, session: dict[str, Any], secrets: dict[str, Any] | None = None) -> None:
        """Takes up a playthrough at the end of its log."""

    def act(self, action: Action, log: Log) -> Transition:
        """Sends the action that follows the log, once."""

    def recover(self, action: Action, log: Log) -> Transition:
        """Settles an action that was claimed but whose answer was never stored, without ever applying it twice."""

    def close(self, finished: bool) -> None:
        """Frees connections. `finished` says that the run will take no more actions."""
