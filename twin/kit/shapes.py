"""Connected components. Labelled over runs of cells, since importing scipy would double a sandbox's start-up."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from twin.frames import COLOURS, Grid
from twin.kit.sprites import text


class Obj(NamedTuple):
    y: int
    x: int
    h: int
    w: int
    colour: int  # the commonest, where there are several
    size: int
    sprite: str

    @property
    def click(self) -> tuple[int, int, int]:
        """A click on the object's own cell nearest to its centre, which a ring's centre is not."""
        rows, cy, cx = self.sprite.split(), self.h // 2, self.w // 2
        if rows[cy][cx] == ".":
            cells = ((y, x) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell != ".")
            cy, cx = min(cells, key=lambda at: (at[0] - self.h // 2) ** 2 + (at[1] - self.w // 2) ** 2)
        return 6, self.x + cx, self.y + cy


def label(values: NDArray[Any], diagonal: bool = False) -> NDArray[np.intp]:
    """Numbers the connected regions of equal value from 0, in reading order."""
    begins = np.ones(values.shape, bool)
    begins[:, 1:] = values[:, 1:] != values[:, :-1]
    runs = begins.cumsum().reshape(values.shape) - 1
    uppers, lowers = [], []
    whole, left, right = slice(None), slice(None, -1), slice(1, None)
    for above, below in [(whole, whole), (left, right), (right, left)][: 3 if diagonal else 1]:
        joined = values[:-1, above] == values[1:, below]
        joined[:, 1:] &= (begins[:-1, above] | begins[1:, below])[:, 1:]  # one link per pair of runs is enough
        uppers.append(runs[:-1, above][joined])
        lowers.append(runs[1:, below][joined])
    roots = _roots(int(runs[-1, -1]) + 1, np.concatenate(uppers), np.concatenate(lowers))
    numbers: NDArray[np.intp] = (roots == np.arange(len(roots))).cumsum()[roots] - 1
    return numbers[runs]


def _roots(count: int, ones: NDArray[np.intp], others: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each of `count` items, the lowest item that the links connect it to."""
    roots = np.arange(count)
    while (ones != others).any():
        np.minimum.at(roots, np.maximum(ones, others), np.minimum(ones, others))
        while (roots[roots] != roots).any():
            roots = roots[roots]
        ones, others = roots[ones], roots[others]
    return roots


def objects(
    grid: Grid, background: int | Iterable[int] = (), multicolour: bool = False, diagonal: bool = False
) -> list[Obj]:
    """Connected cells of one colour, or with `multicolour` of any colours, that are not background."""
    grid = np.asarray(grid, np.int8)
    ignored = [background] if isinstance(background, int | np.integer) else list(background)
    solid = ~np.isin(grid, [*ignored, -1])
    labels = label(solid if multicolour else grid, diagonal)
    order = np.argsort(labels, axis=None, kind="stable")
    firsts = np.flatnonzero(np.diff(labels.ravel()[order], prepend=-1))
    ys, xs = np.divmod(order, grid.shape[1])
    boxes = zip(
        ys[firsts].tolist(),
        np.minimum.reduceat(xs, firsts).tolist(),
        (np.maximum.reduceat(ys, firsts) + 1).tolist(),
        (np.maximum.reduceat(xs, firsts) + 1).tolist(),
        np.diff(firsts, append=grid.size).tolist(),
        grid.ravel()[order[firsts]].tolist(),
        strict=True,
    )
    found = []
    for number, (top, left, bottom, right, size, colour) in enumerate(boxes):
        if colour < 0 or colour in ignored:
            continue
        h, w = bottom - top, right - left
        if size == h * w and not multicolour:
            sprite = " ".join([f"{colour:x}" * w] * h)
        else:
            box, inside = grid[top:bottom, left:right], labels[top:bottom, left:right] == number
            sprite = text(np.where(inside, box, -1))
            colour = int(np.bincount(box[inside], minlength=COLOURS).argmax())
        found.append(Obj(top, left, h, w, colour, size, sprite))
    return found
