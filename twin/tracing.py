"""Finds which cell of which skin lies under each cell of a frame, whatever the twin's `render` does with its grid.

Each skin is drawn as markers: values above the colours, which spell a serial number over a few renders. What is
drawn over, clipped, scaled or turned afterwards needs no special care.
"""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from twin.frames import COLOURS, Grid
from twin.kit.sprites import overlap
from twin.looks import looks

RADIX = 128 - COLOURS  # the values that an int8 has left
NO_CELL = -1

type Name = tuple[Hashable, int, int]  # a skin's key, height and width
type Numbers = NDArray[np.int64]


class Trace(NamedTuple):
    """A frame, flattened, as the twin draws it."""

    layers: Numbers  # a row per depth, topmost first: the number of the skin's cell there, or NO_CELL
    ground: Numbers  # the colour under all skins


class Tracer:
    def __init__(self) -> None:
        self.skins: dict[Name, Numbers] = {}  # every cell of every skin has a number of its own
        self.owners: list[Name] = []  # by a cell's number
        self._place = 1  # the digit of the serial numbers that this render draws
        self._drawn: list[tuple[Numbers, NDArray[Any]]] = []  # for each skin drawn: its cells, and what they covered
        self._count = 0

    def cells_of(self, name: Name) -> Numbers:
        if name not in self.skins:
            _, h, w = name
            self.skins[name] = np.arange(len(self.owners), len(self.owners) + h * w).reshape(h, w)
            self.owners += [name] * (h * w)
        return self.skins[name]

    def draw(self, grid: Grid, cells: Numbers, y: int, x: int) -> Grid:
        on_grid, on_skin = overlap(grid, cells, y, x)
        area, cells = grid[on_grid], cells[on_skin]
        present = cells != NO_CELL
        self._drawn.append((cells[present], area[present]))
        serials = np.arange(self._count, self._count + int(present.sum()))
        area[present] = COLOURS + serials // self._place % RADIX
        self._count += len(serials)
        return grid

    def trace(self, render: Callable[[], Grid]) -> Trace:
        renders: list[Numbers] = []  # each is the frame, followed by what each marker covered
        looks.tracer = self
        try:
            while not renders or RADIX ** len(renders) < self._count:
                self._place, self._drawn, self._count = RADIX ** len(renders), [], 0
                frame = render().ravel()
                renders.append(np.concatenate([frame, *(covered for _, covered in self._drawn)], dtype=np.int64))
        finally:
            looks.tracer = None
        # From here on a value is a colour, or COLOURS plus a marker's serial number.
        serials = sum((digits - COLOURS) * RADIX**place for place, digits in enumerate(renders))
        values = np.where(renders[0] < COLOURS, renders[0], COLOURS + serials)
        top, covered = values[: len(frame)], values[len(frame) :]
        cells = np.concatenate([np.empty(0, np.int64), *(cells for cells, _ in self._drawn)])
        layers: list[Numbers] = []
        while (marked := (top >= COLOURS) & (top < COLOURS + len(cells))).any() and len(layers) < len(self._drawn):
            serial = np.where(marked, top - COLOURS, 0)
            layers.append(np.where(marked, cells[serial], NO_CELL))
            top = np.where(marked, covered[serial], top)
        return Trace(np.array(layers, np.int64).reshape(-1, len(frame)), top)
