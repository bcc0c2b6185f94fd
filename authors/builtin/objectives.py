"""Objectives: goals in words that hold across levels, and the form that each takes on one level."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import product

from twin.authors.builtin.rules.base import Board, Params
from twin.authors.builtin.rules.goals import distance
from twin.authors.builtin.sight import on_rim, shape, small_things
from twin.frames import COLOURS, SIZE
from twin.kit import Obj

type Objective = tuple[str, int, int]  # what is to be done, to things of which colour, and with which

MAX_FRAME = 16
MAX_MARKS = 12


class Objectives:
    """Every goal that the author can think of on one level."""

    def __init__(self, first: Board) -> None:
        self.first = first
        self.by_colour: dict[int, list[Obj]] = defaultdict(list)
        for thing in small_things(first):
            if not on_rim(thing):
                self.by_colour[thing.colour].append(thing)
        self.goals = {objective: goal for objective, goal in self._imagine() if len(goal) > 1 and distance(goal, first)}

    def confirmed(self, winning: Iterable[Board], others: Collection[Board]) -> list[Objective]:
        """The objectives met on a winning board and on no other, the most telling first."""
        met = [
            objective for objective, goal in self.goals.items() if any(not distance(goal, board) for board in winning)
        ]
        return [objective for objective in met if all(distance(self.goals[objective], board) for board in others)]

    def _imagine(self) -> Iterator[tuple[Objective, Params]]:
        frames = {colour: list(_frames(things)) for colour, things in self.by_colour.items()}
        filled = {thing.click[2] * SIZE + thing.click[1] for things in self.by_colour.values() for thing in things}
        own = [(cell, c) for c, cells in frames.items() for cell in cells if self._has_token(c, len(cells))]
        own = [mark for mark in own if mark[0] in filled] or own  # the corners of two frames can mark out a third
        yield ("match frames", 0, 0), ["brought", *own]
        pairs = {colour: things for colour, things in self.by_colour.items() if len(things) == 2}
        for colour, (a, b) in pairs.items():
            if a.sprite == b.sprite:
                yield ("meet", colour, 0), ["lined up", (colour, 0, a.h, 1), (colour, 1, a.w, 1)]
        for axis in (0, 1):
            spans = [
                (c, axis, a[2 + axis], a.size + b.size) for c, (a, b) in pairs.items() if a[2 + axis] == b[2 + axis]
            ]
            yield ("line up", axis, 0), ["lined up", *(span for span in spans if _differ(*pairs[span[0]]))]
        few = [colour for colour, things in self.by_colour.items() if len(things) <= MAX_MARKS]
        for colour, paint in product(few, self.by_colour):
            if colour != paint:
                things = self.by_colour[colour]
                yield ("fill frames", colour, paint), ["brought", *((cell, paint) for cell in frames[colour])]
                yield ("cover", colour, paint), ["brought", *((cell, paint) for t in things for cell in _ends(t))]
                yield ("reach", colour, paint), ["brought", *((t.click[2] * SIZE + t.click[1], paint) for t in things)]
        for colour in range(COLOURS):
            yield (
                ("clear", colour, 0),
                ["gone", colour, min((t.size for t in self.by_colour.get(colour, ())), default=1)],
            )

    def _has_token(self, colour: int, frames: int) -> bool:
        solid = [thing for thing in self.by_colour[colour] if "." not in thing.sprite]
        return len(solid) >= frames and self.first.count(colour) < SIZE * 4


def _differ(a: Obj, b: Obj) -> bool:
    return a.sprite != b.sprite or min(a.h, a.w) < max(a.h, a.w)


def _ends(thing: Obj) -> set[int]:
    """Its first and last cells."""
    rows = shape(thing).split()
    top, bottom = thing.y * SIZE + thing.x, (thing.y + thing.h - 1) * SIZE + thing.x
    return {top + rows[0].index("#"), bottom + rows[-1].rindex("#")}


def _frames(things: list[Obj]) -> Iterator[int]:
    """The centre of each ring, and of each square that four like corners mark out."""
    corners = {thing[:2]: thing for thing in things}
    for thing in things:
        y, x, h, w = thing[:4]
        rows = thing.sprite.split()
        if max(h, w) <= MAX_FRAME and rows[h // 2].strip(".").count(".") and rows[0][w // 2] == rows[-1][w // 2] != ".":
            yield (y + h // 2) * SIZE + x + w // 2
        for side in range(2 * h + 1, 4 * h + 1) if h == w and len(things) <= 4 * MAX_MARKS else ():
            others = [corners.get(at) for at in ((y, x + side), (y + side, x), (y + side, x + side))]
            if all(other and other.size == thing.size for other in others):
                yield (y + (side + h) // 2) * SIZE + x + (side + h) // 2
                break
