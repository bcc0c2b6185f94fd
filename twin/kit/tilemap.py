"""A world of tiles that is seen a part at a time, through fog or a moving camera."""

from collections.abc import Hashable, Iterable, Mapping
from itertools import product
from typing import Any

import numpy as np

from twin.facts import facts
from twin.frames import SIZE, Grid
from twin.kit.maps import recall, stitch
from twin.kit.sprites import Sprite, art, draw, text
from twin.kit.tiles import Lattice

UNSEEN, UNLISTED = "?", "!"

type Place = tuple[int, int]


class TileMap:
    """Make one in `parse`, and call its `learn` in yours. It holds the terrain as each cell was first seen.

    Places are cells of the world, which are those of the frame while the camera is at (0, 0).
    `where` masks the cells of a frame that show the world, and not fog or a status display.
    """

    def __init__(
        self,
        name: Hashable,
        first_frame: Grid,
        on: Lattice,
        legend: Mapping[str, Sprite],
        movers: Iterable[Sprite] = (),
        where: Any = True,
    ) -> None:
        self.name, self.on = name, on
        self._movers = [art(sprite) for sprite in movers]
        if any(art(sprite).shape != (on.size, on.size) for sprite in legend.values()):
            raise ValueError(f"every sprite in a tile map's legend must be {on.size}x{on.size}")
        top, left, bottom, right = self._bounds()
        self._top, self._left = on.corner(*on.tile(top, left))
        self._cells = recall(name, self._top, self._left, bottom - self._top, right - self._left)
        draw(self._cells, self._terrain(first_frame, where), -self._top, -self._left)
        ys, xs = range(self._top, bottom, on.size), range(self._left, right, on.size)
        self.tiles = dict(zip(product(ys, xs), self._symbols(len(ys), len(xs), legend), strict=True))

    def __getitem__(self, place: Place) -> str:
        """The first symbol of the legend that fits the tile at a cell; '?' if under half is seen; '!' if none fits."""
        return self.tiles.get(place) or self.tiles.get(self.on.corner(*self.on.tile(*place)), UNSEEN)

    def find(self, symbols: str) -> list[Place]:
        """The corner of each tile that has one of the symbols."""
        return [place for place, symbol in self.tiles.items() if symbol in symbols]

    def sprite(self, place: Place) -> str:
        """The tile at a cell, with '.' for what has not been seen."""
        return text(self._window(*self.on.corner(*self.on.tile(*place)), self.on.size, self.on.size))

    def show(self, camera: Place = (0, 0), unseen: int = 0) -> Grid:
        """A frame of terrain, to draw movers and fog on."""
        return draw(np.full((SIZE, SIZE), unseen, np.int8), self._window(*camera, SIZE, SIZE), 0, 0)

    def reveals(self, camera: Place = (0, 0), where: Any = True) -> int:
        """How many '?' tiles a view would make known."""
        size = self.on.size
        top, left = self.on.corner(*self.on.tile(*camera))
        count = SIZE // size + 2
        seen = self._window(top, left, count * size, count * size) >= 0
        later = seen.copy()
        y, x = camera[0] - top, camera[1] - left
        later[y : y + SIZE, x : x + SIZE] |= where
        known = [cells.reshape(count, size, count, size).sum((1, 3)) * 2 >= size * size for cells in (seen, later)]
        return int(known[1].sum() - known[0].sum())

    def learn(self, frame: Grid, camera: Place = (0, 0), where: Any = True) -> None:
        """Inside `learn`: records the cells that are seen for the first time, apart from movers."""
        terrain, (y, x) = self._terrain(frame, where), camera
        fresh = (terrain >= 0) & (self._window(y, x, SIZE, SIZE) < 0) & (recall(self.name, y, x) < 0)
        if fresh.any():
            stitch(self.name, terrain, y, x, fresh)
            top, left, bottom, right = self._bounds()
            facts["map bounds", self.name] = min(top, y), min(left, x), max(bottom, y + SIZE), max(right, x + SIZE)

    def __str__(self) -> str:
        """A row of symbols for each row of tiles, for `describe`."""
        rows: dict[int, str] = {}
        for (y, _), symbol in self.tiles.items():
            rows[y] = rows.get(y, "") + symbol
        return "\n".join([f"x={self._left}+{self.on.size}c", *(f"{y:>3} {row}" for y, row in rows.items())])

    def _bounds(self) -> tuple[int, int, int, int]:
        top, left, bottom, right = facts.get(("map bounds", self.name), (0, 0, SIZE, SIZE))
        return top, left, bottom, right

    def _window(self, y: int, x: int, h: int, w: int) -> Grid:
        return draw(np.full((h, w), -1, np.int8), self._cells, self._top - y, self._left - x)

    def _symbols(self, rows: int, columns: int, legend: Mapping[str, Sprite]) -> list[str]:
        size = self.on.size
        cells = self._window(self._top, self._left, rows * size, columns * size)
        tiles = cells.reshape(rows, size, columns, size).swapaxes(1, 2).reshape(rows * columns, size * size)
        symbols = np.full(len(tiles), UNLISTED, object)
        for symbol, sprite in reversed(list(legend.items())):
            wanted = art(sprite).ravel()
            symbols[((tiles == wanted) | (tiles < 0) | (wanted < 0)).all(1)] = symbol
        symbols[(tiles >= 0).sum(1) * 2 < size * size] = UNSEEN
        return list(symbols)

    def _terrain(self, frame: Grid, where: Any) -> Grid:
        """A frame with -1 outside `where` and under movers. A mover is known by half of its cells, at a view's edge."""
        view = np.where(where, frame, -1).astype(np.int8)
        terrain = view.copy()
        for sprite in self._movers:
            h, w = sprite.shape
            solid = sprite >= 0
            padded = np.pad(view, ((h, h), (w, w)), constant_values=-1)
            under = np.lib.stride_tricks.sliding_window_view(padded, (h, w))[..., solid]
            agree = under == sprite[solid]
            for y, x in np.argwhere((agree | (under < 0)).all(-1) & (agree.sum(-1) * 2 >= solid.sum())):
                covered = draw(np.zeros_like(view), np.where(solid, 1, -1).astype(np.int8), y - h, x - w)
                terrain[covered > 0] = -1
        return terrain
