"""What moved between two boards."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from twin.authors.builtin.rules.base import Board, grid_of
from twin.authors.builtin.rules.sprites import Place
from twin.authors.builtin.sight import on_rim, small_things
from twin.frames import CELLS, COLOURS
from twin.kit import Obj, text

MAX_CHANGED = 60  # with more objects changed than this, the view itself has moved

type Part = tuple[Obj, Obj]  # one object, before and after


class Piece(NamedTuple):
    """Touching objects that moved as one."""

    colour: int
    size: int
    origin: Place
    target: Place

    @property
    def step(self) -> tuple[int, int]:
        return self.target[1] - self.origin[1], self.target[2] - self.origin[2]


def moved_parts(before: Board, after: Board) -> list[Part]:
    """Largest first. Ground that a sprite uncovers seems to move the other way, and is left out."""
    old, new = ({thing for thing in small_things(board) if not on_rim(thing)} for board in (before, after))
    gone, come = sorted(old - new), sorted(new - old)
    if len(gone) > MAX_CHANGED:
        return []
    amount = np.bincount(grid_of(before).ravel(), minlength=COLOURS).tolist()
    pairs = [(a, b) for a, b in product(gone, come) if _build(a) == _build(b) and amount[a.colour] <= CELLS // 8]
    parts: list[Part] = []
    for a, b in sorted(pairs, key=lambda pair: abs(pair[0].y - pair[1].y) + abs(pair[0].x - pair[1].x)):
        if all(a != c and b != d for c, d in parts):
            parts.append((a, b))

    def uncovered(a: Obj, b: Obj) -> bool:
        return any(
            amount[c.colour] < amount[a.colour] and _gap(a, d) < 0 and _gap(b, c) < 0 and _gap(a, c) >= 0
            for c, d in parts
        )

    return sorted((part for part in parts if not uncovered(*part)), key=lambda part: -part[0].size)


def pieces(parts: list[Part], before: Board, after: Board, together: Callable[[int, int], bool]) -> list[Piece]:
    groups: list[list[Part]] = []
    for a, b in parts:
        for group in groups:
            gaps = [(max(_gap(a, c), _gap(b, d)), c.colour) for c, d in group]
            if any(gap < 0 or (gap == 0 and together(a.colour, colour)) for gap, colour in gaps):
                group.append((a, b))
                break
        else:
            groups.append([(a, b)])
    found = []
    for group in groups:
        origin, target = _cut(before, [a for a, _ in group]), _cut(after, [b for _, b in group])
        if origin[1:] != target[1:]:
            found.append(Piece(group[0][0].colour, group[0][0].size, origin, target))
    return sorted(found, key=lambda piece: (piece.origin[2], piece.origin[1]))


def _build(thing: Obj) -> tuple[int, ...]:
    """What stays the same when an object turns."""
    return thing.colour, thing.size, *sorted((thing.h, thing.w))


def _gap(a: Obj, b: Obj) -> int:
    """Between bounding boxes: zero if they touch, and negative if they overlap."""
    return max(a.y - b.y - b.h, b.y - a.y - a.h, a.x - b.x - b.w, b.x - a.x - a.w)


def _cut(board: Board, group: list[Obj]) -> Place:
    top, left = min(thing.y for thing in group), min(thing.x for thing in group)
    bottom, right = max(thing.y + thing.h for thing in group), max(thing.x + thing.w for thing in group)
    box = grid_of(board)[top:bottom, left:right]
    return text(np.where(np.isin(box, [thing.colour for thing in group]), box, -1)), top, left
