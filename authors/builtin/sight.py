"""What the author sees on a board: its objects, its tiles, and the clicks worth trying."""

from collections import Counter
from collections.abc import Hashable
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from twin.authors.builtin.rules.base import Board, grid_of
from twin.frames import CELLS, CLICK, COLOURS, SIZE, Action
from twin.kit import Obj, objects

LARGE = 300  # an object of more cells than this is scenery
SPECK = 8
GAP = 8  # between clicks on scenery, where the place itself may matter
MAX_NOVELTIES = 8
RIM = 3  # counters and bars lie this near an edge
PLAIN = 0.8  # the share of colour edges that lie on the lattice, where a board is made of plain tiles

type Topics = tuple[Hashable, ...]
type Question = tuple[Topics, float]  # what an action would put to the test, and how much that promises


class Step(NamedTuple):
    """A transition, between boards."""

    before: Board
    action: Action
    after: Board
    lost: bool = False


@lru_cache(maxsize=64)
def things(board: Board) -> list[Obj]:
    return objects(grid_of(board))


def small_things(board: Board) -> list[Obj]:
    return [thing for thing in things(board) if thing.size <= LARGE]


@lru_cache(maxsize=1000)
def novelties(board: Board, first: Board) -> list[Obj]:
    """The largest few objects that the first board does not have."""
    return sorted(set(small_things(board)) - set(things(first)), key=lambda thing: (-thing.size, thing))[:MAX_NOVELTIES]


def shape(thing: Obj) -> str:
    return thing.sprite.replace(f"{thing.colour:x}", "#")


def on_rim(thing: Obj) -> bool:
    return min(thing.y + thing.h, thing.x + thing.w, SIZE - thing.y, SIZE - thing.x) <= RIM


@lru_cache(maxsize=8)
def plain_tiles(board: Board) -> list[Obj]:
    """The tiles of the coarsest lattice on which each is of one colour, if there is one."""
    grid = grid_of(board)
    inner = grid[RIM:-RIM, RIM:-RIM]
    borders = [view[1:] != view[:-1] for view in (inner, inner.T)]
    edges = [(border[:, 2:] & border[:, 1:-1] & border[:, :-2]).sum(1) for border in borders]  # specks leave none
    total, fits = sum(map(sum, edges)), []
    for size in range(4, 17):
        start = SIZE % size // 2  # a board is centred in the frame
        for corner in (start, (start + size // 2) % size):
            share = sum(along[(corner - RIM - 1) % size :: size].sum() for along in edges) / max(total, 1)
            if share > PLAIN:
                fits.append((share - 1 / size, size, corner))
    if not fits:
        return []
    _, size, corner = max(fits)
    colours = {(y, x): int(grid[y + 1, x + 1]) for y, x in product(range(corner, SIZE - size + 1, size), repeat=2)}
    return [Obj(*at, size, size, c, size**2, " ".join([f"{c:x}" * size] * size)) for at, c in colours.items()]


def clicks(board: Board, first: Board) -> dict[Action, Question]:
    """One click per tile, where the board is made of them, and else one per object and a few on scenery."""
    found: dict[Action, Question] = {}
    tiles, at_first = plain_tiles(first), {thing[2:] for thing in things(first)}
    amounts = np.bincount(grid_of(first).ravel(), minlength=COLOURS).tolist()
    for tile in tiles:
        action, colour = Action(*tile.click), board[(tile.y + 1) * SIZE + tile.x + 1]
        amount = max(amounts[colour], tile.size)
        found[action] = (
            (("click", colour), "tile", action),
            0.05 if amount > CELLS // 5 else (tile.size / amount) ** 0.25,
        )
    alike = Counter(thing[2:] for thing in things(board))
    for thing in things(board):
        newcomer = thing[2:] not in at_first
        if not (tiles and (newcomer or thing.size >= tiles[0].size)):
            slight = (newcomer and thing.size <= SPECK) or on_rim(thing) or thing.size == 1
            promise = 0.03 if slight else 0.3 if thing.size > LARGE or min(thing.h, thing.w) == 1 else 1.0
            action = Action(*thing.click)
            topics = ("click", thing.colour), "scenery" if thing.size > LARGE else thing.sprite, action
            found.setdefault(action, (topics, promise * (0.4 if newcomer else 1) / alike[thing[2:]] ** 0.25))
    for y, x in () if tiles else product(range(GAP // 2, SIZE, GAP), repeat=2):
        if amounts[colour := board[y * SIZE + x]] > LARGE:
            found.setdefault(action := Action(CLICK, x, y), ((("click", colour), "scenery", action), 0.05))
    return found
