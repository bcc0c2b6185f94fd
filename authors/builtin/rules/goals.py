"""Goals, each as a distance that is zero on a winning board."""

from collections.abc import Callable

import numpy as np

from twin.authors.builtin.rules.base import Board, Params, grid_of
from twin.frames import SIZE

CELLS_A_STEP = 4


def distance(goal: Params, board: Board) -> float:
    """Roughly in actions. A goal is its form followed by that form's arguments."""
    form, *arguments = goal
    return FORMS[form](board, *arguments)


def _gone(board: Board, colour: int, tile: int) -> float:
    """No cell has the colour."""
    return board.count(colour) / tile


def _brought(board: Board, *marks: tuple[int, int]) -> float:
    """Each marked cell has its colour, which has to travel there."""
    total, places = 0.0, {}
    for cell, colour in marks:
        if board[cell] != colour:
            if colour not in places:
                places[colour] = np.divmod(np.flatnonzero(grid_of(board) == colour), SIZE)
            ys, xs = places[colour]
            total += 1 + (abs(ys - cell // SIZE) + abs(xs - cell % SIZE)).min(initial=SIZE) / CELLS_A_STEP
    return total


def _lined_up(board: Board, *spans: tuple[int, int, int, int]) -> float:
    """Along an axis, all cells of a colour lie within a width, and so many are left."""
    total = 0.0
    for colour, axis, width, least in spans:
        lines = np.flatnonzero((grid_of(board) == colour).any(1 - axis))
        total += max(int(lines[-1] - lines[0]) + 1 - width, 0) / CELLS_A_STEP if board.count(colour) >= least else SIZE
    return total


FORMS: dict[str, Callable[..., float]] = {
    "gone": _gone,
    "brought": _brought,
    "lined up": _lined_up,
}
