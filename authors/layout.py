"""A frame as exact text: hex rows under a ruler, or a shorter recipe that draws the same cells."""

import re
import string
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, pairwise, product
from typing import NamedTuple

import numpy as np

from twin.authors.notation import grouped, place, span
from twin.frames import COLOURS, SIZE, Grid
from twin.kit import Obj, draw, text
from twin.scenes import clusters, colour_counts, cut_out, pieces

SYMBOLS = string.ascii_uppercase + string.ascii_lowercase[6:23]  # not hex digits, which are plain tiles, nor x or y
TILE_SIZES = range(2, 11)
FEWEST_TILES = 4  # along a side
SMALLEST_SPRITE = 4  # smaller tiles with many patterns are only sprites cut up
LEGEND_EFFORT = 20
STRIP_ROWS = 12
RULED_WIDTH = 12  # anything narrower is easy to count along
RECTANGLE_CELLS = 24


class Box(NamedTuple):
    """Inclusive bounds."""

    top: int = 0
    left: int = 0
    bottom: int = SIZE - 1
    right: int = SIZE - 1

    @classmethod
    def around(cls, found: Obj, margin: int = 0) -> "Box":
        bottom, right = found.y + found.h - 1 + margin, found.x + found.w - 1 + margin
        return cls(max(found.y - margin, 0), max(found.x - margin, 0), min(bottom, SIZE - 1), min(right, SIZE - 1))

    def of(self, grid: Grid) -> Grid:
        return grid[self.top : self.bottom + 1, self.left : self.right + 1]

    def __str__(self) -> str:
        return f"y {span(self.top, self.bottom)} x {span(self.left, self.right)}"


WHOLE = Box()


def rows(grids: Sequence[Grid], box: Box = WHOLE, ruler: bool = True) -> str:
    """Hex rows of one or more frames side by side, with identical rows merged."""
    crops = [text(np.where((grid >= 0) & (grid < COLOURS), grid, -1)).split() for grid in map(box.of, grids)]
    lines = []
    if ruler:
        columns = range(box.left, box.right + 1)
        tens = "".join(str(x // 10) if x % 10 == 0 or x == box.left else " " for x in columns)
        lines = [("", tens.rstrip()), ("x", "".join(str(x % 10) for x in columns))]
    for cells, run in groupby(enumerate(zip(*crops, strict=True), box.top), key=lambda row: row[1]):
        ys = [y for y, _ in run]
        lines.append((span(ys[0], ys[-1]), " | ".join(cells)))
    width = max(len(label) for label, _ in lines)
    return "\n".join(f"{label:>{width}} {cells}" for label, cells in lines)


def frame(grid: Grid) -> str:
    """Every cell of a frame, as lines that are drawn in order: a fill, rectangles, then sprites and blocks."""
    recipes = [_recipe(grid, rectangles, gap) for rectangles, gap in ((True, 1), (True, 3), (False, 1))]
    return min([*recipes, _block(grid, WHOLE)], key=_effort)


def _recipe(grid: Grid, rectangles: bool, gap: int) -> str:
    fill = int(colour_counts(np.concatenate([grid[0], grid[-1], grid[:, 0], grid[:, -1]])).argmax())
    canvas, lines = np.full_like(grid, fill), [f"fill {fill:x}"]
    for (colour, h, w), run in groupby(_rectangles(grid, canvas, rectangles), key=lambda o: (o.colour, o.h, o.w)):
        lines.append(f"{colour:x} {h}x{w} {' '.join(map(place, run))}")
    sprites, blocks = [], []
    parts = [cut_out(grid, part) for part in clusters(grid != canvas, gap)]
    for part in sorted(parts, key=lambda part: -part.h * part.w):
        box = Box.around(part)
        cells = box.of(grid)
        if np.array_equal(cells, box.of(canvas)):
            continue
        box.of(canvas)[:] = cells
        if (cells == part.colour).all():
            sprites.append((f"{part.colour:x} {part.h}x{part.w}", place(part)))
        elif max(cells.shape) <= RULED_WIDTH:
            sprites.append((f"'{text(cells)}'", place(part)))
        else:
            blocks.append(_block(grid, box))
    return "\n".join(lines + blocks + grouped(sprites))


def _rectangles(grid: Grid, canvas: Grid, any_shape: bool) -> Iterator[Obj]:
    """Paints panels and bars on the canvas, largest first. Without `any_shape`, only those along the frame's edge."""
    for piece in sorted(pieces(grid), key=lambda piece: (-piece.h * piece.w, piece.colour, piece.h)):
        box = Box.around(piece)
        cells = box.of(grid)
        on_edge = box.top == 0 or box.left == 0 or SIZE - 1 in (box.bottom, box.right)
        outline = np.concatenate([cells[0], cells[-1], cells[:, 0], cells[:, -1]]) == piece.colour
        gain = (cells == piece.colour).sum() - (cells == box.of(canvas)).sum()
        if (any_shape or on_edge) and outline.mean() >= 0.75 and gain >= RECTANGLE_CELLS:
            box.of(canvas)[:] = piece.colour
            yield piece


def _block(grid: Grid, box: Box) -> str:
    """Rows or tiles, whichever reads better, with a status strip at the top or bottom apart if that helps."""
    cells = box.of(grid)
    plain_rows = box.top + np.flatnonzero((cells == cells[:, :1]).all(1))
    cuts = [int(y) for y in plain_rows if box.top < y < box.bottom]
    ends = [y for y in cuts if y <= STRIP_ROWS][-1:] + [y for y in cuts if y >= SIZE - STRIP_ROWS][:1]
    options = [_rows_or_tiles(grid, box)]
    if ends:
        bands = [box._replace(top=top, bottom=end - 1) for top, end in pairwise([box.top, *ends, box.bottom + 1])]
        options.append("\n".join(_rows_or_tiles(grid, band) for band in bands))
    return min(options, key=_effort)


def _rows_or_tiles(grid: Grid, box: Box) -> str:
    cells = box.of(grid)
    if (cells == cells[0, 0]).all():
        return f"{cells[0, 0]:x} {cells.shape[0]}x{cells.shape[1]} ({box.top},{box.left})"
    plain = f"{box}\n{rows([grid], box, ruler=box.right - box.left >= RULED_WIDTH)}"
    sizes = [size for size in TILE_SIZES if size * FEWEST_TILES <= min(cells.shape)]
    return min([plain, *filter(None, (_tiled(cells, box, size) for size in sizes))], key=_effort)


def _effort(recipe: str) -> int:
    """Length, with a price on each entry of a legend: a lattice that cuts sprites up is short but hard to read."""
    return len(recipe) + LEGEND_EFFORT * len(re.findall(r"^[A-Za-z] '", recipe, re.MULTILINE))


def _tiled(cells: Grid, box: Box, size: int) -> str:
    """A map of tiles with a legend, or nothing if there are too many kinds of tile."""
    edges = (cells[1:] != cells[:-1]).sum(1), (cells[:, 1:] != cells[:, :-1]).sum(0)
    likeliest = [
        np.argsort(-np.bincount(-np.arange(1, len(e) + 1) % size, e, size), kind="stable")[:2].tolist() for e in edges
    ]
    cuts = {(above, beside): _cut(cells, size, above, beside) for above, beside in product(*likeliest)}
    (above, beside), tiles = min(cuts.items(), key=lambda cut: len(_patterned(cut[1])))
    patterned = _patterned(tiles)
    if len(patterned) > (len(SYMBOLS) if size >= SMALLEST_SPRITE else FEWEST_TILES):
        return ""
    symbols = dict(zip(patterned, SYMBOLS, strict=False))
    lines = [f"{box} in {size}x{size} tiles, column c at x={box.left - beside}+{size}c"]
    for number, row in enumerate(tiles):
        line = "".join(symbols.get(tile) or f"{min(tile):x}" for tile in row)
        lines.append(f"{box.top - above + number * size:>2} {line}")
    legend = [
        f"{symbol} '{text(np.frombuffer(tile, np.int8).reshape(size, size))}'" for tile, symbol in symbols.items()
    ]
    return "\n".join(lines + legend)


def _cut(cells: Grid, size: int, above: int, beside: int) -> list[list[bytes]]:
    """Rows of tiles, the first of which juts out by so many cells. Cells outside are -1, which is byte 255."""
    h, w = -(-(cells.shape[0] + above) // size), -(-(cells.shape[1] + beside) // size)
    padded = draw(np.full((h * size, w * size), -1, np.int8), cells, above, beside)
    tiles = padded.reshape(h, size, w, size).swapaxes(1, 2).reshape(h, w, size * size)
    return [[tile.tobytes() for tile in row] for row in tiles]


def _patterned(tiles: list[list[bytes]]) -> list[bytes]:
    return [tile for tile in dict.fromkeys(chain(*tiles)) if len(set(tile) - {255}) > 1]
