"""A sign of progress that needs no rule: a rare colour dwindles, or draws together."""

import numpy as np

from twin.authors.builtin.rules.base import Board, grid_of
from twin.authors.builtin.sight import LARGE, RIM


class Progress:
    def __init__(self, first: Board) -> None:
        amounts = np.bincount(grid_of(first)[RIM:-RIM, RIM:-RIM].ravel())
        self.colours = np.flatnonzero((amounts > 0) & (amounts <= LARGE))
        self.least = self._measures(first)

    def advanced(self, board: Board) -> bool:
        """Takes in a board, and says whether it sets a record."""
        before, self.least = self.least, np.minimum(self.least, self._measures(board))
        return bool((self.least < before).any())

    def _measures(self, board: Board) -> np.ndarray:
        """Each colour's amount, height and width."""
        cells = grid_of(board)[RIM:-RIM, RIM:-RIM] == self.colours[:, None, None]
        spans = [(len(cells.T) - line.argmax(1) - line[:, ::-1].argmax(1)) for line in (cells.any(1), cells.any(2))]
        return np.array([cells.sum((1, 2)), *spans])
