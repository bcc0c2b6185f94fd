"""Controls that rearrange the board: tiles that rotate or swap among fixed slots, and bands that slide."""

import numpy as np

from twin.authors.builtin.rules.base import Board, Guess, Params, Rule, grid_of
from twin.frames import CELLS, CLICK, SIZE, Action, Grid


class Shifts(Rule):
    """Each control is an action with its `hops` or its `bands`.

    A hop is a tile's height and width, and its y and x before and after. A band is described at `slide`.
    """

    def __init__(self, params: Params) -> None:
        self.sources = {Action(*control["action"]): _sources(control["hops"]) for control in params if control["hops"]}
        self.bands = {Action(*control["action"]): control["bands"] for control in params}
        self.clicks = [action for action in self.bands if action.id == CLICK]

    def guess(self, board: Board, action: Action) -> Guess | None:
        if action not in self.bands:
            return None
        if action in self.sources:
            return Guess(grid_of(board).take(self.sources[action]).tobytes(), ("shift", action))
        canvas = grid_of(board).copy()
        free = all(slide(canvas, *band) for band in self.bands[action])
        return Guess(canvas.tobytes() if free else board, ("shift", action, free))


def _sources(hops: list[list[int]]) -> np.ndarray:
    cells = np.arange(CELLS).reshape(SIZE, SIZE)
    sources = cells.copy()
    for height, width, y, x, to_y, to_x in hops:
        sources[to_y : to_y + height, to_x : to_x + width] = cells[y : y + height, x : x + width]
    return sources.ravel()


def slide(canvas: Grid, turns: int, box: list[int], by: int, fill: int, colours: list[int]) -> bool:
    """With the board turned, `colours` within the box move right and `fill` enters. False if nothing can move."""
    top, bottom, left, right = box
    band = np.rot90(canvas, turns)[top:bottom, left:right]
    loose = np.zeros(16, bool)
    loose[colours] = True
    moving = loose[band]
    behind = np.where(moving, band, band[moving.sum(1).argmax()])  # what a fixed thing hides is like the clearest row
    slid = np.full_like(band, fill)
    slid[:, by:] = behind[:, :-by]
    changed = moving & loose[slid] & (slid != band)
    band[changed] = slid[changed]
    return bool(changed.any())
