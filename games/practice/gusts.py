"""Walk to the exit. One time in three, a step onto a windy tile ends a tile further down. Water loses the attempt."""

from random import Random

import numpy as np

from twin.frames import Action, Grid
from twin.games.rules import Outcome, RulesEngine

MOVES = {1: (0, -1), 2: (0, 1), 3: (-1, 0), 4: (1, 0)}
COLOURS = {".": 4, "@": 4, "#": 2, "v": 10, "~": 9, "E": 14}
PLAYER = 12
PLANS = [
    """
    ########
    ########
    #@vvvv.#
    #.vvvv.#
    #.....E#
    ########
    ########
    ########
    """,
    """
    ########
    #......#
    #.####.#
    #@vvvvE#
    ##~~~~##
    ########
    ########
    ########
    """,
    """
    ########
    #..vv..#
    #.#vv#.#
    #@.vv.E#
    ##~~~~##
    ########
    ########
    ########
    """,
]


class Gusts:
    levels = len(PLANS)
    actions = tuple(MOVES)

    def start(self, level: int, random: Random) -> Grid:
        self.rows = PLANS[level].split()
        self.y, self.x = divmod("".join(self.rows).index("@"), len(self.rows[0]))
        return self.board()

    def step(self, action: Action, random: Random) -> tuple[Grid, Outcome]:
        if self.walk(*MOVES[action.id]) and self.rows[self.y][self.x] == "v" and random.randrange(3) == 0:
            self.walk(0, 1)
        outcomes: dict[str, Outcome] = {"E": "cleared", "~": "lost"}
        return self.board(), outcomes.get(self.rows[self.y][self.x], "playing")

    def walk(self, dx: int, dy: int) -> bool:
        if self.rows[self.y + dy][self.x + dx] == "#":
            return False
        self.x, self.y = self.x + dx, self.y + dy
        return True

    def board(self) -> Grid:
        board = np.array([[COLOURS[symbol] for symbol in row] for row in self.rows], np.int8)
        board[self.y, self.x] = PLAYER
        return board


def load(seed: int) -> RulesEngine:
    return RulesEngine(Gusts(), seed)
