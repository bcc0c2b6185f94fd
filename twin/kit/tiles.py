"""Boards made of square tiles."""

import string
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from twin.frames import Grid
from twin.kit.sprites import Sprite, art, draw, text

SYMBOLS = ".#" + string.ascii_letters + string.digits


class Lattice(NamedTuple):
    """Tiles of `size` cells a side, the first with its corner at (y, x)."""

    size: int
    y: int = 0
    x: int = 0

    def tile(self, y: int, x: int) -> tuple[int, int]:
        """The (row, column) of the tile that holds a cell."""
        return (y - self.y) // self.size, (x - self.x) // self.size

    def corner(self, row: int, column: int) -> tuple[int, int]:
        return self.y + row * self.size, self.x + column * self.size

    def sample(self, grid: Grid, dy: int | None = None, dx: int | None = None) -> tuple[str, ...]:
        """One string per row of whole tiles: the colour of each at (dy, dx), by default its centre, as a hex digit."""
        size = self.size
        rows, columns = (grid.shape[0] - self.y) // size, (grid.shape[1] - self.x) // size
        y, x = self.y + (size // 2 if dy is None else dy), self.x + (size // 2 if dx is None else dx)
        return tuple(text(grid[y::size, x::size][:rows, :columns]).split())


def lattice(grid: Grid) -> Lattice:
    """The spacing and offset on which colour edges line up best. Size 1 means that there is none."""
    down, across = (grid[1:] != grid[:-1]).sum(1), (grid[:, 1:] != grid[:, :-1]).sum(0)
    best, best_gain = Lattice(1), 0.15
    for size in range(2, 17):
        folded = [np.bincount(np.arange(1, len(edges) + 1) % size, edges, size) for edges in (down, across)]
        # The share of edges on the lattice beyond chance, so that neither a divisor nor a multiple wins.
        gain = sum(phases.max() for phases in folded) / max(down.sum() + across.sum(), 1) - 1 / size
        if gain > best_gain:
            best, best_gain = Lattice(size, int(folded[0].argmax()), int(folded[1].argmax())), gain
    return best


def read_tiles(
    grid: Grid, on: Lattice, sprites: Mapping[str, Sprite] | None = None
) -> tuple[tuple[str, ...], dict[str, str]]:
    """One string per row of whole tiles, and the sprite dictionary.

    Given sprites are tried in order, and their transparent cells match anything. Other tiles get new symbols.
    """
    size, y0, x0 = on
    cells = [
        [text(grid[y : y + size, x : x + size]) for x in range(x0, grid.shape[1] - size + 1, size)]
        for y in range(y0, grid.shape[0] - size + 1, size)
    ]
    known = {symbol: text(sprite) for symbol, sprite in (sprites or {}).items()}
    legend, symbols = dict(known), {}
    flat = [cell for row in cells for cell in row]
    for cell in sorted(dict.fromkeys(flat), key=lambda cell: -flat.count(cell)):
        symbol = next((symbol for symbol, sprite in known.items() if _matches(art(cell), art(sprite))), None)
        if symbol is None:
            symbol = next((free for free in SYMBOLS if free not in legend), chr(0x100 + len(legend)))
            legend[symbol] = cell
        symbols[cell] = symbol
    return tuple("".join(symbols[cell] for cell in row) for row in cells), legend


def _matches(tile: Grid, sprite: Grid) -> bool:
    return tile.shape == sprite.shape and bool(((tile == sprite) | (sprite < 0)).all())


def paint(grid: Grid, rows: Sequence[str], on: Lattice, sprites: Mapping[str, Sprite]) -> Grid:
    """Draws rows of tiles in place, skipping symbols that have no sprite."""
    for row, symbols in enumerate(rows):
        for column, symbol in enumerate(symbols):
            if symbol in sprites:
                draw(grid, sprites[symbol], *on.corner(row, column))
    return grid
