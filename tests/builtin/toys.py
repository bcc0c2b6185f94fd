"""Tiny games, each a first state, a step, a picture and a goal, and a loop that lets the author play one."""

import numpy as np

from twin.authors.builtin import BuiltinAuthor
from twin.frames import RESET
from twin.log import Transition

STEPS = {1: (-1, 0), 2: (1, 0), 3: (0, -1), 4: (0, 1)}
TILE = 8


class Walk:
    """Reach X with @, or with two of them, make them meet. X is drawn over @, and stays shut until each k is taken."""

    available = (1, 2, 3, 4)

    def __init__(self, *plans, palette=(0, 3, 9, 14, 11, 8)):
        self.plans, self.colours = [plan.split() for plan in plans], dict(zip(".#@Xk!", palette, strict=True))

    def start(self, level):
        self.cells = {(y, x): cell for y, row in enumerate(self.plans[level]) for x, cell in enumerate(row)}
        self.bodies = [at for at, cell in self.cells.items() if cell == "@"]
        self.cells |= dict.fromkeys(self.bodies, ".")

    def step(self, action):
        dy, dx = STEPS[action.id]
        for number, (y, x) in enumerate(self.bodies):
            to = y + dy, x + (-dx if number else dx)
            if self.cells.get(to, "#") != "#":
                self.bodies[number] = to
                self.cells[to] = self.cells[to].replace("k", ".")
        under = [self.cells[at] for at in self.bodies]
        met = len(self.bodies) == 2 and self.bodies[0] == self.bodies[1]
        return "lost" if "!" in under else met or ("X" in under and "k" not in self.cells.values())

    def frame(self):
        tiles = np.full((8, 8), self.colours["#"], np.int8)
        for at, cell in self.cells.items():
            tiles[at] = self.colours["@" if at in self.bodies and cell != "X" else cell]
        return tiles.repeat(TILE, 0).repeat(TILE, 1)


class Ring:
    """Two buttons turn a ring of tiles. Bring the tile of colour 11 into the frame of that colour."""

    available = (6,)
    slots = [*((16, x) for x in range(16, 46, 10)), (26, 36), *((36, x) for x in range(36, 6, -10)), (26, 16)]  # noqa: RUF012

    def __init__(self, *plans):
        self.plans = plans

    def start(self, level):
        self.tiles = list(self.plans[level])

    def step(self, action):
        if 54 <= action.y < 60 and action.x // 6 in (2, 7):
            self.tiles = np.roll(self.tiles, 1 if action.x < 32 else -1).tolist()
        return self.tiles[0] == 11

    def frame(self):
        grid = np.zeros((64, 64), np.int8)
        grid[14:21, 14:21], grid[15:20, 15:20] = 11, 0
        grid[54:60, 12:18], grid[54:60, 42:48] = 8, 14
        for (y, x), colour in zip(self.slots, self.tiles, strict=True):
            grid[y : y + 3, x : x + 3] = colour
        return grid


class Noise:
    """Frames that no rule explains, as a function of the actions since RESET."""

    available, plans = (1, 2, 3, 4, 5, 6, 7), [None]

    def __init__(self, seed):
        self.seed = seed

    def start(self, level):
        self.path = [self.seed]

    def step(self, action):
        self.path += action
        return len(self.path) > 40 and "lost"

    def frame(self):
        chance, grid = np.random.default_rng(self.path[-7:]), np.zeros((64, 64), np.int8)
        for colour, (y, x) in enumerate(chance.integers(0, 16, (4, 2)) * 4, 1):
            grid[y : y + 4, x : x + colour + 1] = colour + self.seed
        return grid


def play(game, limit=150, seed=0):
    """The log and the author, after a win or `limit` actions."""
    game.start(0)
    log, author = [Transition.after(None, RESET, [game.frame()], 0, "playing", game.available)], BuiltinAuthor(seed)
    while log[-1].phase != "won" and len(log) <= limit:
        action = RESET if log[-1].phase == "game_over" else author.next_route(log).legs[0].action
        level = log[-1].level
        outcome = game.start(level) if action == RESET else game.step(action)
        frames, phase = [game.frame()], "game_over" if outcome == "lost" else "playing"
        if outcome is True and (level := level + 1) == len(game.plans):
            phase = "won"
        elif outcome is True:
            game.start(level)
            frames.append(game.frame())
        log.append(Transition.after(log[-1], action, frames, level, phase, game.available))
    return log, author
