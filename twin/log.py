"""The log: everything that the game has shown. Entry N follows action N, and entry 0 is the opening frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from twin.frames import RESET, Action, Grid, digest, pack, unpack

type Phase = Literal["playing", "game_over", "won"]
type Refusal = Literal["would_restart", "game_is_over", "unavailable"]


@dataclass(frozen=True, slots=True)
class Transition:
    """An action and the game's answer. Frames stay packed, so that a long log is small."""

    action: Action
    level: int  # levels completed after the action, which is also the level on screen, counted from 0
    phase: Phase
    available: tuple[int, ...]
    cleared: bool  # this action ended a level
    digest: str
    packed_frame: str
    packed_animation: str

    @classmethod
    def after(
        cls,
        previous: "Transition | None",
        action: Action,
        frames: Sequence[Grid],
        level: int,
        phase: Phase,
        available: Sequence[int],
    ) -> "Transition":
        """An answer with no frames leaves the screen as it was, and its level count is not to be trusted."""
        if not len(frames):
            if previous is None:
                raise ValueError("the game opened with no frame")
            frames, level = [previous.frame], max(level, previous.level)
        cleared = previous is not None and (level > previous.level or (phase == "won" and previous.phase != "won"))
        animation = pack(frames[:-1]) if len(frames) > 1 else ""
        return cls(action, level, phase, tuple(available), cleared, digest(frames[-1]), pack(frames[-1:]), animation)

    @property
    def frame(self) -> Grid:
        return unpack(self.packed_frame)[0]

    @property
    def animation(self) -> list[Grid]:
        """The grids that came before the frame."""
        return unpack(self.packed_animation) if self.packed_animation else []

    @property
    def winning_board(self) -> Grid | None:
        if not self.cleared:
            return None
        return self.frame if self.phase == "won" else next(reversed(self.animation), None)

    @property
    def starts(self) -> bool:
        """Whether the frame is a first frame, which a twin parses and does not predict."""
        return self.action == RESET or (self.cleared and self.phase != "won")

    def to_json(self) -> list[Any]:
        head = [self.action.as_list(), self.level, self.phase, list(self.available), self.cleared]
        return [*head, self.digest, self.packed_frame, self.packed_animation]

    @classmethod
    def from_json(cls, row: Sequence[Any]) -> "Transition":
        return cls(Action(*row[0]), row[1], row[2], tuple(row[3]), *row[4:])


type Log = Sequence[Transition]


def level_start(log: Log, at: int | None = None) -> int:
    at = len(log) - 1 if at is None else at
    return next((index for index in range(at, 0, -1) if log[index].level != log[index - 1].level), 0)


def reset_would_restart(log: Log) -> bool:
    """With no action yet on this attempt, the engine takes RESET to mean the whole game."""
    return log[-1].starts or log[-1].phase == "won"


def refusal(action: Action, log: Log) -> Refusal | None:
    """Why an action may not be sent next, if it may not."""
    if action == RESET:
        return "would_restart" if reset_would_restart(log) else None
    if log[-1].phase != "playing":
        return "game_is_over"
    return None if action.id in log[-1].available else "unavailable"
