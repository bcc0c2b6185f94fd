"""Clicks that take some tiles on to their next colour."""

import numpy as np

from twin.authors.builtin.rules.base import Board, Guess, Params, Rule, grid_of
from twin.frames import CLICK, COLOURS, Action


class Toggles(Rule):
    """`cycle` gives each colour's next, and `tiles` are boxes. A switch is a click, its tiles, and if it was tried."""

    def __init__(self, params: Params) -> None:
        cycle, self.tiles = dict(params["cycle"]), params["tiles"]
        self.next = np.array([cycle.get(colour, colour) for colour in range(COLOURS)], np.int8)
        self.switches = {Action(CLICK, x, y): (tiles, tried) for x, y, tiles, tried in params["switches"]}
        self.clicks = list(self.switches)

    def guess(self, board: Board, action: Action) -> Guess | None:
        if action not in self.switches:
            return None
        tiles, tried = self.switches[action]
        canvas = grid_of(board).copy()
        for y, x, h, w in (self.tiles[tile] for tile in tiles):
            box = canvas[y : y + h, x : x + w]
            colour = np.bincount(box.ravel()).argmax()
            box[box == colour] = self.next[colour]
        return Guess(canvas.tobytes(), ("toggle", action), tried)
