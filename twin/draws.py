"""The draws that explain a log. Each one's hash covers those before it, so a new draw costs the same in any log."""

import hashlib
import json
import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

type Pick = tuple[str, int, int]  # the name given to `chance`, the index of the option drawn, and how many there were
type Picks = tuple[Pick, ...]


class Draw(NamedTuple):
    """All that one step of the log drew."""

    entry: int
    picks: Picks
    hash: str


def as_picks(rows: Iterable[Sequence[Any]]) -> Picks:
    """Picks that have been through JSON."""
    return tuple((str(name), int(taken), int(options)) for name, taken, options in rows)


def revise(draws: list[Draw], start: int, rows: Iterable[Sequence[Any]]) -> None:
    """Replaces the draws from entry `start` on with rows of an entry and its picks. Bad rows raise ValueError."""
    del draws[_position(draws, start) :]
    for entry, listed in rows:
        picks = as_picks(listed)
        if int(entry) < start or not picks or not all(0 <= taken < options for _, taken, options in picks):
            raise ValueError(f"the draw for entry {entry} is out of order or out of range")
        text = json.dumps([draws[-1].hash if draws else "", entry, picks])
        draws.append(Draw(int(entry), picks, hashlib.sha256(text.encode()).hexdigest()[:32]))
        start = int(entry) + 1


def _position(draws: Sequence[Draw], entry: int) -> int:
    return bisect_left(draws, entry, key=lambda draw: draw.entry)


@dataclass(frozen=True)
class Draws:
    steps: tuple[Draw, ...] = ()

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def hash(self) -> str:
        return self.steps[-1].hash if self.steps else ""

    @property
    def bits(self) -> float:
        """What it takes to write the draws down: log2 of the number of options, for each call of `chance`."""
        return sum(math.log2(options) for draw in self.steps for _, _, options in draw.picks)

    def since(self, start: int) -> dict[int, Picks]:
        return {draw.entry: draw.picks for draw in self.steps[_position(self.steps, start) :]}

    def revised(self, start: int, rows: Iterable[Sequence[Any]]) -> "Draws":
        steps = list(self.steps)
        revise(steps, start, rows)
        return Draws(tuple(steps))

    def first_difference(self, other: "Draws") -> int | None:
        """The earliest entry for which the two disagree."""
        shared = min(len(self), len(other))
        while shared and self.steps[shared - 1].hash != other.steps[shared - 1].hash:
            shared -= 1
        return min((draws.steps[shared].entry for draws in (self, other) if len(draws) > shared), default=None)
