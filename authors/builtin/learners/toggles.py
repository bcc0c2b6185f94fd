"""Learns which tiles a click recolours, expects the same of every tile of that shape, and solves for a plain board."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from twin.authors.builtin.learners import Learner
from twin.authors.builtin.objectives import Objective, Objectives
from twin.authors.builtin.rules.base import Board, Params, grid_of
from twin.authors.builtin.sight import Step, plain_tiles, shape, small_things
from twin.frames import CLICK, Action
from twin.kit import Obj

STRAY_CELLS = 60  # a click's own flash may change this many cells beside the tiles

type Offset = tuple[int, int]


class TogglesLearner(Learner):
    def __init__(self, first: Board, earlier: Self | None) -> None:
        self.tiles = plain_tiles(first) or small_things(first)
        self.plain = bool(plain_tiles(first))
        self.first_colours = self._colours(first)
        self.number = {Action(*tile.click): number for number, tile in enumerate(self.tiles)}
        self.cycle: dict[int, int] = dict(earlier.cycle) if earlier and earlier.params else {}
        self.usual: dict[str, set[Offset]] = dict(earlier.usual) if earlier and earlier.params else {}  # by shape
        self.tried: dict[int, list[int]] = {}
        self.fickle: set[int] = set()
        self._publish()

    def observe(self, steps: Sequence[Step], surprised: bool) -> None:
        before, action, after, lost = steps[-1]
        if not surprised or lost or (clicked := self.number.get(action)) is None or clicked in self.fickle:
            return
        old, new = self._colours(before), self._colours(after)
        turned = [tile for tile in range(len(old)) if old[tile] != new[tile]]
        pairs = {(old[tile], new[tile]) for tile in turned}
        strays = int((grid_of(before) != grid_of(after)).sum()) - sum(self.tiles[tile].size for tile in turned)
        tidy = 0 < len(dict(pairs)) == len(pairs) <= 3 and abs(strays) <= STRAY_CELLS
        tidy &= self.plain or {self.tiles[tile][:4] for tile in turned} <= {one[:4] for one in small_things(after)}
        if tidy and self.tried.setdefault(clicked, turned) == turned and (clicked in turned or len(turned) > 2):
            self.cycle = {to: colour for colour, to in pairs} | self.cycle | dict(pairs)
            self._generalise(shape(self.tiles[clicked]))
        else:
            self.tried.pop(clicked, None)
            self.fickle.add(clicked)
        self._publish()

    def hunches(self, objectives: Objectives) -> list[Objective]:
        return [("clear", colour, 0) for colour in sorted(self.cycle, key=self.first_colours.count)]

    def solve(self, board: Board, goal: Params) -> list[Action] | None:
        """Clicks commute, so the number of each is the solution of a linear system, modulo the cycle's length."""
        if goal[0] != "gone" or goal[1] not in self.cycle:
            return None
        ring = [goal[1]]
        while (colour := self.cycle.get(ring[-1], ring[0])) not in ring:
            ring.append(colour)
        colours, switches = self._colours(board), self.params["switches"]
        rows = [tile for tile in range(len(colours)) if colours[tile] in ring and tile in self.reached]
        system = [[*(tile in switch[2] for switch in switches), 1 - ring.index(colours[tile])] for tile in rows]
        counts = _solution(np.array(system, int).reshape(len(rows), len(switches) + 1), len(ring))
        return [Action(CLICK, *switches[column][:2]) for column, count in counts.items() for _ in range(count)]

    def _colours(self, board: Board) -> list[int]:
        grid = grid_of(board)
        return [int(np.bincount(grid[y : y + h, x : x + w].ravel()).argmax()) for y, x, h, w, *_ in self.tiles]

    def _live(self) -> dict[Offset, int]:
        return {tile[:2]: n for n, tile in enumerate(self.tiles) if self.first_colours[n] in self.cycle}

    def _generalise(self, kind: str) -> None:
        """Keeps the offsets that turned every time that there was a tile to turn."""
        live, held, failed = self._live(), set(), set()
        for clicked, turned in self.tried.items():
            if shape(tile := self.tiles[clicked]) == kind:
                held |= {_offset(tile, self.tiles[other]) for other in turned}
                failed |= {_offset(tile, self.tiles[other]) for other in live.values() if other not in turned}
        self.usual[kind] = held - failed

    def _publish(self) -> None:
        live, switches = self._live(), list[Params]()
        for click, number in self.number.items():
            tile = self.tiles[number]
            spots = [(tile.y + dy, tile.x + dx) for dy, dx in self.usual.get(shape(tile), ()) if tile[:2] in live]
            turned = self.tried.get(number) or sorted(live[spot] for spot in spots if spot in live)
            if turned and number not in self.fickle:
                switches.append([click.x, click.y, turned, number in self.tried])
        self.reached = {tile for switch in switches for tile in switch[2]}
        boxes = [tile[:4] for tile in self.tiles]
        trusted = switches and len(self.fickle) <= 2 + 2 * len(self.tried)
        self.params = {"cycle": sorted(self.cycle.items()), "tiles": boxes, "switches": switches} if trusted else None


def _offset(a: Obj, b: Obj) -> Offset:
    return b.y - a.y, b.x - a.x


def _solution(system: np.ndarray, modulus: int) -> dict[int, int]:
    """The value of each unknown that is needed, by Gaussian elimination. Empty if there is no solution."""
    system, pivots = system % modulus, list[int]()
    for column in range(system.shape[1] - 1):
        row = len(pivots)
        if len(usable := np.flatnonzero(np.gcd(system[row:, column], modulus) == 1)):
            system[[row, row + usable[0]]] = system[[row + usable[0], row]]
            pivot = system[row] * pow(int(system[row, column]), -1, modulus) % modulus
            system = (system - np.outer(system[:, column], pivot)) % modulus
            system[row] = pivot
            pivots.append(column)
    return {} if system[len(pivots) :, -1].any() else dict(zip(pivots, system[:, -1].tolist(), strict=False))
