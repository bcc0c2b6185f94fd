"""A frame as a player sees it: ground, and whole objects on it."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from twin.frames import COLOURS, Grid
from twin.kit.shapes import Obj, label, objects
from twin.kit.sprites import art, rotate, text

type Mask = NDArray[np.bool_]

LARGEST_SPRITE = 12  # anything wider is terrain, whose outline differs on every level
COMMON_CELLS = 160  # a colour that covers this much of a frame is a floor, a wall or a backdrop


def colour_counts(grid: Grid) -> NDArray[np.intp]:
    return np.bincount(grid[(grid >= 0) & (grid < COLOURS)], minlength=COLOURS)


def is_terrain(found: Obj) -> bool:
    return max(found.h, found.w) > LARGEST_SPRITE


def pieces(grid: Grid) -> tuple[Obj, ...]:
    """Connected cells of one colour, diagonals included."""
    return _pieces(np.asarray(grid, np.int8).tobytes(), grid.shape)


@lru_cache(maxsize=32)
def _pieces(cells: bytes, shape: tuple[int, ...]) -> tuple[Obj, ...]:
    return tuple(objects(np.frombuffer(cells, np.int8).reshape(shape), diagonal=True))


def mask_of(found: Iterable[Obj], shape: tuple[int, ...]) -> Mask:
    mask = np.zeros(shape, bool)
    for one in found:
        mask[one.y : one.y + one.h, one.x : one.x + one.w] |= art(one.sprite) >= 0
    return mask


def cut_out(grid: Grid, mask: Mask) -> Obj:
    """The cells under a mask as one object, connected or not."""
    ys, xs = np.nonzero(mask)
    top, left = int(ys[0]), int(xs.min())
    box = slice(top, ys[-1] + 1), slice(left, xs.max() + 1)
    pixels = np.where(mask[box], grid[box], -1)
    return Obj(top, left, pixels.shape[0], pixels.shape[1], int(colour_counts(pixels).argmax()), len(ys), text(pixels))


def surroundings(grid: Grid, mask: Mask) -> Grid:
    """The colours of the cells that border on a mask."""
    padded = np.pad(mask, 1)
    beside = padded[2:, 1:-1] | padded[:-2, 1:-1] | padded[1:-1, 2:] | padded[1:-1, :-2]
    return grid[beside & ~mask]


def clusters(mask: Mask, gap: int = 1) -> list[Mask]:
    """The mask in parts, which are more than `gap` empty cells apart. A dotted outline is one part."""
    if not mask.any():
        return []
    h, w = mask.shape
    grown = np.zeros((h + gap, w + gap), bool)
    for dy, dx in np.ndindex(gap + 1, gap + 1):
        grown[dy : dy + h, dx : dx + w] |= mask
    numbers = label(grown, diagonal=True)[:h, :w]
    return [mask & (numbers == number) for number in np.unique(numbers[mask])]


def whole_objects(grid: Grid) -> list[Obj]:
    """Terrain, tiles and sprites, without the scraps of ground that show between and inside them.

    Touching cells of rare colours are one sprite, whatever their colours, and so is a dotted line.
    """
    found, common = pieces(grid), colour_counts(grid) >= COMMON_CELLS
    terrain = [one for one in found if is_terrain(one)]
    ground = {one.colour for one in terrain if common[one.colour]}
    small = [one for one in found if not is_terrain(one) and one.colour not in ground]
    tiles = [one for one in small if common[one.colour]]
    rare = mask_of((one for one in small if not common[one.colour]), grid.shape)
    sprites = objects(np.where(rare, grid, -1), multicolour=True, diagonal=True)
    specks = [one for one in sprites if one.size == 1]
    dots = [mask_of((one for one in specks if one.colour == c), grid.shape) for c in {one.colour for one in specks}]
    dotted = [cut_out(grid, part) for mask in dots for part in clusters(mask)]
    return [*sorted([one for one in sprites if one.size > 1] + dotted), *tiles, *terrain]


@lru_cache(maxsize=4096)
def upright(sprite: str) -> str:
    """The same text for a sprite however it is turned or mirrored."""
    return min(text(rotate(side, turns)) for side in (art(sprite), art(sprite).T) for turns in range(4))
