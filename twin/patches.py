"""What the harness draws over a twin's frame: its own mends, and the cells memorised while watching."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from twin.frames import SIZE, Grid
from twin.kit.sprites import art, draw
from twin.looks import looks


class Mend(NamedTuple):
    """Where the twin draws `seen`, the game shows `fix` over it. Both are sprites of one size."""

    seen: str
    fix: str
    place: tuple[int, int] | None = None  # the only corner at which it holds
    first: int | None = None  # the entry from which it holds, to the end of that attempt
    last: int | None = None

    @property
    def scope(self) -> str:
        if self.first is not None:
            return "for now"
        return "here" if self.place else "anywhere"

    def corners(self, pixels: bytes, entry: int, began: int) -> Iterator[tuple[int, int]]:
        """Where it applies in the twin's frame for an entry, whose attempt began at entry `began`."""
        if self.first is not None and not began <= self.first <= entry:
            return
        if self.last is not None and entry > self.last:
            return
        rows, rarest = _rows(self.seen)
        starts = [self.place[0] * SIZE + self.place[1]] if self.place else _find(pixels, rows[rarest], rarest * SIZE)
        for start in starts:
            if all(pixels.startswith(row, start + down * SIZE) for down, row in enumerate(rows)):
                yield divmod(start, SIZE)


@lru_cache(maxsize=1024)
def _rows(sprite: str) -> tuple[list[bytes], int]:
    """A sprite's rows, and which has the most colours, as that is the quickest to look for."""
    rows = [row.tobytes() for row in art(sprite)]
    return rows, max(range(len(rows)), key=lambda down: len(set(rows[down])))


def _find(pixels: bytes, row: bytes, offset: int) -> Iterator[int]:
    at = offset - 1
    while (at := pixels.find(row, at + 1)) >= 0:
        if at % SIZE + len(row) <= SIZE:
            yield at - offset


def is_patched(entry: int) -> bool:
    return bool(looks.mends) or entry in looks.memorised


def patches(pixels: bytes, entry: int, began: int) -> Grid:
    """All that goes over the twin's frame, with -1 elsewhere."""
    over = np.full((SIZE, SIZE), -1, np.int8)
    for _, stored in sorted(looks.mends.items()):
        mend = Mend(*stored)
        for corner in mend.corners(pixels, entry, began):
            draw(over, mend.fix, *corner)
    if entry in looks.memorised:
        y, x, cells = looks.memorised[entry]
        draw(over, cells, y, x)
    return over


def patched(pixels: bytes, entry: int, began: int) -> bytes:
    if not is_patched(entry):
        return pixels
    over = patches(pixels, entry, began).ravel()
    return np.where(over >= 0, over, np.frombuffer(pixels, np.int8)).tobytes()
