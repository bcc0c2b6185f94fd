"""Sprites on a board."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from twin.authors.builtin.rules.base import Board, grid_of
from twin.frames import CELLS, SIZE
from twin.kit import art

type Run = tuple[int, bytes]  # an offset into a board, and the colours from there on
type Place = tuple[str, int, int]  # a sprite, and the y and x of its corner

MAX_COPIES = 12
LIKENESS = 0.7  # the share of a sprite that must show for it to count as there


@lru_cache(maxsize=1024)
def runs_of(sprite: str) -> tuple[Run, ...]:
    return tuple(
        (y * SIZE + run.start(), bytes(int(digit, 16) for digit in run[0]))
        for y, row in enumerate(sprite.split())
        for run in re.finditer(r"[^.]+", row)
    )


def on_screen(sprite: str, y: int, x: int) -> bool:
    height, width = art(sprite).shape
    return 0 <= y <= SIZE - height and 0 <= x <= SIZE - width


def stamp(canvas: bytearray, place: Place, source: Board | None = None) -> None:
    """Draws a sprite, or with `source` erases it by copying that board's cells."""
    sprite, y, x = place
    for offset, colours in runs_of(sprite):
        start = y * SIZE + x + offset
        end = start + len(colours)
        canvas[start:end] = source[start:end] if source else colours


def likeness(board: Board, sprite: str, y: int, x: int) -> float:
    if not on_screen(sprite, y, x):
        return 0.0
    pixels = art(sprite)
    shown = grid_of(board)[y : y + pixels.shape[0], x : x + pixels.shape[1]] == pixels
    return np.count_nonzero(shown) / np.count_nonzero(pixels >= 0)


@lru_cache(maxsize=1024)
def _pattern(sprite: str) -> re.Pattern[bytes]:
    """A regular expression finds a sprite in a tenth of the time that numpy takes."""
    parts, end = [], runs_of(sprite)[0][0]
    for offset, colours in runs_of(sprite):
        parts.append(b".{%d}" % (offset - end) * (offset > end) + re.escape(colours))
        end = offset + len(colours)
    return re.compile(b"".join(parts), re.DOTALL)


def overlap(a: Place, b: Place) -> bool:
    (height_a, width_a), (height_b, width_b) = art(a[0]).shape, art(b[0]).shape
    return bool(-height_b < b[1] - a[1] < height_a and -width_b < b[2] - a[2] < width_a)


def copies(board: Board, sprites: Sequence[str]) -> list[Place]:
    """Where any of the sprites shows whole, from left to right."""
    found: list[Place] = []
    for sprite in sprites:
        search, lead, start = _pattern(sprite).search, runs_of(sprite)[0][0], 0
        while match := search(board, start):
            start = match.start() + 1
            place = sprite, *divmod(match.start() - lead, SIZE)
            if on_screen(*place) and not any(overlap(place, other) for other in found):
                found.append(place)
                if len(found) > MAX_COPIES:
                    return []
    return sorted(found, key=lambda place: (place[2], place[1])) if len(found) > 1 else found


def half_hidden(board: Board, sprite: str) -> list[Place]:
    """The best place for a sprite that shows only in part. Every cell of its main colour votes."""
    pixels = art(sprite)
    colour = int(np.bincount(pixels[pixels >= 0]).argmax())
    ys, xs = np.nonzero(pixels == colour)
    if not LIKENESS * len(ys) <= board.count(colour) <= CELLS // 8:
        return []
    corners = (np.flatnonzero(grid_of(board) == colour)[:, None] - (ys * SIZE + xs)).ravel()
    y, x = divmod(int(np.bincount(np.maximum(corners, 0)).argmax()), SIZE)
    return [(sprite, y, x)] if likeness(board, sprite, y, x) >= LIKENESS else []
