"""What fitting is given, and what it reports."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from twin.frames import SIZE
from twin.version import Twin

type Mask = NDArray[np.bool_]
type Box = tuple[int, int, int, int]  # y, x, height, width
type Kind = Literal["hole", "bar", "learned", "skin", "mended", "memorised", "drawn"]


class Span(NamedTuple):
    """Entries of the log, both ends included, in which a box was only watched."""

    first: int
    last: int
    box: Box = (0, 0, SIZE, SIZE)


class Change(NamedTuple):
    """A fact that fitting set, and the entry of the log that called for it."""

    kind: Kind
    entry: int
    name: str
    value: Any = None
    cells: int = 0
    box: Box | None = None


@dataclass(frozen=True)
class Fit:
    twin: Twin
    fault: str | None = None  # for the author
    out_of_time: bool = False
    undetermined: tuple[str, ...] = ()  # holes and bars that the log has not been shown to pin down
    changes: tuple[Change, ...] = ()


def box_of(cells: Mask) -> Box:
    ys, xs = np.nonzero(cells)
    return int(ys.min()), int(xs.min()), int(ys.max() - ys.min()) + 1, int(xs.max() - xs.min()) + 1


def slices(box: Box, margin: int = 0) -> tuple[slice, slice]:
    y, x, h, w = box
    return slice(max(y - margin, 0), max(y + h + margin, 0)), slice(max(x - margin, 0), max(x + w + margin, 0))
