"""Step bars: lines of cells that drain as actions are spent. They are predicted, but are no part of a board."""

from typing import NamedTuple

from twin.authors.builtin.rules.base import Board
from twin.frames import CELLS, SIZE


class Bar(NamedTuple):
    line: int  # rows are 0-63, and columns 64-127
    rest: str  # the line on the level's first frame, in hex
    backwards: bool = False
    start: int = 0  # the first cell to drain
    full: int = 0
    empty: int = 0
    rate: float = 0  # cells an action
    lead: float = 0  # how the game rounds
    idle: bool = True  # whether an action that changes nothing is charged

    @property
    def cells(self) -> slice:
        return line_cells(self.line)

    def drained(self, line: bytes, spent: int) -> bytes:
        """The line after one more action."""
        count = int(self.rate * (spent + 1) + self.lead) - int(self.rate * spent + self.lead)
        if not count:
            return line
        way = -1 if self.backwards else 1
        line = line[::way]
        return (line[: self.start] + line[self.start :].replace(bytes([self.full]), bytes([self.empty]), count))[::way]


def line_cells(line: int) -> slice:
    return slice(line * SIZE, (line + 1) * SIZE) if line < SIZE else slice(line - SIZE, CELLS, SIZE)


def at_rest(frame: bytes, bars: list[Bar]) -> Board:
    board = bytearray(frame)
    for bar in bars:
        board[bar.cells] = bytes.fromhex(bar.rest)
    return bytes(board)
