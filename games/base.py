"""The interface that local and online games offer."""

import re
from dataclasses import dataclass
from typing import Any, Literal, Protocol, runtime_checkable

from twin.frames import Action
from twin.log import Log, Transition

MAX_LEVELS = 1000
BUTTONS = (1, 2, 3, 4, 5, 8, 9)  # 6 is a click and 7 is undo in every game


@dataclass(frozen=True)
class Panel:
    """Where a part of an observation is drawn: `columns` by `rows` squares, `size` cells wide, from column x and row y.

    index: one square is lit, and its number is row * columns + column.
    grid: each square has one colour, and equal colours mean equal values.
    view: each square is a tile, seen by a player who is on the middle one of the bottom row and faces up.
    words: each column stands for a word of a text, and equal columns mean equal words.
    """

    kind: Literal["index", "grid", "view", "words"]
    x: int
    y: int
    columns: int
    rows: int
    size: int


@dataclass(frozen=True)
class GameManual:
    """What an author may be told of a game that does not follow ARC's conventions. It never names the game."""

    buttons: tuple[int, ...]  # plain buttons, in no customary order
    click: bool = False
    undo: bool = False
    episodes: bool = False  # levels are starts of one task, drawn at random, and add no rules
    panels: tuple[Panel, ...] = ()

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "GameManual":
        """Reads what `dataclasses.asdict` wrote."""
        panels = tuple(Panel(**panel) for panel in fields["panels"])
        return cls(tuple(fields["buttons"]), fields["click"], fields["undo"], fields["episodes"], panels)


@dataclass(frozen=True)
class GameInfo:
    id: str  # opens the game again, unless it was given as an object
    baselines: tuple[int, ...] = ()  # human actions per level, where known
    manual: GameManual | None = None  # None for an ARC game

    @property
    def slug(self) -> str:
        """The id as a folder's name."""
        return re.sub(r"[^A-Za-z0-9_.-]", "_", self.id)


@runtime_checkable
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
