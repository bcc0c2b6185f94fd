"""Sprites. As text, a sprite is rows of hex digits between spaces, with '.' for transparent; as an array, -1 is."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twin.frames import Grid

type Sprite = str | Grid

DIGITS = np.frombuffer(b"0123456789abcdef.", np.uint8)  # index -1 is the dot
NO_CELLS = slice(0), slice(0)


@lru_cache(maxsize=4096)
def _decode(sprite: str) -> tuple[Grid, Any]:
    pixels = np.array([[-1 if c == "." else int(c, 16) for c in row] for row in sprite.split()], np.int8)
    pixels.flags.writeable = False
    return pixels, pixels >= 0


def art(sprite: Sprite) -> Grid:
    """A sprite as an array."""
    return _decode(sprite)[0] if isinstance(sprite, str) else np.asarray(sprite, np.int8)


def text(sprite: Sprite) -> str:
    """A sprite as text, which is hashable."""
    return b" ".join(map(bytes, DIGITS[art(sprite)])).decode()


def draw(grid: Grid, sprite: Sprite, y: int, x: int) -> Grid:
    """Draws in place with the top left corner at (y, x), clipped to the grid."""
    pixels, solid = _decode(sprite) if isinstance(sprite, str) else (art(sprite), art(sprite) >= 0)
    on_grid, on_sprite = overlap(grid, pixels, y, x)
    np.copyto(grid[on_grid], pixels[on_sprite], where=solid[on_sprite])
    return grid


def overlap(grid: Grid, sprite: NDArray[Any], y: int, x: int) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
    """The part that a grid shares with a sprite at (y, x), as slices of each."""
    top, left = max(y, 0), max(x, 0)
    bottom, right = min(y + sprite.shape[0], grid.shape[0]), min(x + sprite.shape[1], grid.shape[1])
    if top >= bottom or left >= right:
        return NO_CELLS, NO_CELLS
    return (slice(top, bottom), slice(left, right)), (slice(top - y, bottom - y), slice(left - x, right - x))


def compose(background: Grid, items: Iterable[tuple[Any, ...]]) -> Grid:
    """A copy of the background with each (sprite, y, x) or (sprite, y, x, layer) on it. Higher and later cover."""
    grid = np.array(background, np.int8)
    for sprite, y, x, *_ in sorted(items, key=lambda item: item[3] if len(item) > 3 else 0):
        draw(grid, sprite, y, x)
    return grid


def find(grid: Grid, sprite: Sprite) -> list[tuple[int, int]]:
    """Every (y, x) at which the sprite's solid cells all match."""
    pixels = art(sprite)
    rows, columns = grid.shape[0] - pixels.shape[0] + 1, grid.shape[1] - pixels.shape[1] + 1
    if rows <= 0 or columns <= 0:
        return []
    fits = np.ones((rows, columns), bool)
    for y, x in np.argwhere(pixels >= 0).tolist():
        fits &= grid[y : y + rows, x : x + columns] == pixels[y, x]
    return [(y, x) for y, x in np.argwhere(fits).tolist()]


def rotate(sprite: Sprite, turns: int = 1) -> Sprite:
    """Quarter turns clockwise. Text gives text."""
    turned = np.rot90(art(sprite), -turns)
    return text(turned) if isinstance(sprite, str) else turned


def scale(sprite: Sprite, factor: int) -> Sprite:
    """Each cell becomes a square block. Text gives text."""
    grown = art(sprite).repeat(factor, 0).repeat(factor, 1)
    return text(grown) if isinstance(sprite, str) else grown
