"""Skins: patches of the frame whose pixels the harness learns from the log, under the author's key."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twin.facts import frozen
from twin.frames import SIZE, Grid
from twin.kit.sprites import art, draw
from twin.looks import looks

MAX_SIDE = 4 * SIZE


def skin(grid: Grid, key: Hashable, y: int = 0, x: int = 0, h: int = SIZE, w: int = SIZE) -> Grid:
    """Draws in place the h by w patch known as `key`. Cells that the log has not shown yet are transparent."""
    looks.open_to("skin")
    if looks.tracer:
        return looks.tracer.draw(grid, _patch(key, h, w), y, x)
    known = looks.skins.get(_name(key, h, w))
    return draw(grid, known, y, x) if known else grid


def skin_tiles(grid: Grid, rows: Iterable[Iterable[Hashable]], on: tuple[int, int, int], name: str = "tile") -> Grid:
    """Draws in place a map of tiles on a lattice, each as the skin `(name, symbol)`. A space or None draws nothing."""
    looks.open_to("skin")
    size, y, x = on
    numbers: dict[Hashable, int] = {None: 0, " ": 1}
    layout = [[numbers.setdefault(symbol, len(numbers)) for symbol in row] for row in rows]
    width = max(map(len, layout), default=0)
    if not width:
        return grid
    blank = np.full((size, size), -1, np.int8)
    tiles = np.array([blank, blank, *(_patch((name, symbol), size, size) for symbol in list(numbers)[2:])])
    laid = tiles[np.array([row + [0] * (width - len(row)) for row in layout])]
    whole = laid.swapaxes(1, 2).reshape(-1, width * size)
    return looks.tracer.draw(grid, whole, y, x) if looks.tracer else draw(grid, whole, y, x)


def _patch(key: Hashable, h: int, w: int) -> NDArray[Any]:
    """A skin's pixels; or, while tracing, the numbers of its cells."""
    name = _name(key, h, w)
    if looks.tracer:
        return looks.tracer.cells_of(name)
    return art(looks.skins[name]) if name in looks.skins else np.full((h, w), -1, np.int8)


def _name(key: Hashable, h: int, w: int) -> tuple[Hashable, int, int]:
    if not (0 <= h <= MAX_SIDE and 0 <= w <= MAX_SIDE):
        raise ValueError(f"a skin's height and width must be 0 to {MAX_SIDE}, not {h} and {w}")
    return frozen(key), int(h), int(w)
