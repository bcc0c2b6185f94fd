"""Learns how a control rearranges the board: as hops of tiles among slots, or else as sliding bands."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Self

import numpy as np

from twin.authors.builtin.learners import Learner
from twin.authors.builtin.objectives import Objective, Objectives
from twin.authors.builtin.rules.base import Board, Params, grid_of
from twin.authors.builtin.rules.shifts import slide
from twin.authors.builtin.sight import Step, shape, small_things
from twin.frames import CELLS, CLICK, COLOURS, SIZE, Action, Grid
from twin.kit import Obj

FORBIDDEN = 1e9
MAX_SLOTS = 150
MAX_SLIDE, MAX_BANDS = 8, 4
MAX_ARRANGEMENTS = 150_000


class ShiftsLearner(Learner):
    def __init__(self, first: Board, earlier: Self | None) -> None:
        self.controls: dict[Action, Params] = {}

    def observe(self, steps: Sequence[Step], surprised: bool) -> None:
        before, action, after, lost = steps[-1]
        cell = action.y * SIZE + action.x
        if (
            not surprised
            or lost
            or before[:CELLS] == after[:CELLS]
            or action.id != CLICK
            or before[cell] != after[cell]
        ):
            return
        uses = [step for step in steps if step.action == action and not step.lost]
        hops = _hops(uses[-8:])
        bands = [] if hops else _bands(grid_of(before), grid_of(after))
        if hops or bands:
            self.controls[action] = {"action": list(action), "hops": hops, "bands": bands}
        elif self.controls.get(action, {}).get("hops"):
            del self.controls[action]
        self.params = list(self.controls.values())

    def hunches(self, objectives: Objectives) -> list[Objective]:
        return [("match frames", 0, 0), ("line up", 0, 0), ("line up", 1, 0)]

    def solve(self, board: Board, goal: Params) -> list[Action] | None:
        """Breadth first, over the places of only those tiles whose colours the goal names."""
        hops = {action: control["hops"] for action, control in self.controls.items() if control["hops"]}
        if goal[0] != "brought" or not hops:
            return None
        boxes = sorted({(hop[2], hop[3], hop[0], hop[1]) for each in hops.values() for hop in each})
        number = {box[:2]: index for index, box in enumerate(boxes)}
        wanted = [(_box_at(boxes, cell), colour) for cell, colour in goal[1:]]
        if any(board[cell] != colour and _box_at(boxes, cell) is None for cell, colour in goal[1:]) or len(boxes) > 255:
            return []
        colours = [board[(y + h // 2) * SIZE + x + w // 2] for y, x, h, w in boxes]
        tokens = [slot for slot, colour in enumerate(colours) if colour in {colour for _, colour in wanted}]
        needs = [(slot, [colours[token] == colour for token in tokens]) for slot, colour in wanted if slot is not None]
        moves = np.tile(np.arange(len(boxes), dtype=np.uint8), (len(hops), 1))
        for move, each in zip(moves, hops.values(), strict=True):
            for _, _, y, x, to_y, to_x in each:
                move[number[y, x]] = number[to_y, to_x]
        return [list(hops)[move] for move in _shortest(tokens, [colours[token] for token in tokens], moves, needs)]


def _box_at(boxes: list[tuple[int, int, int, int]], cell: int) -> int | None:
    row, column = divmod(cell, SIZE)
    return next((n for n, (y, x, h, w) in enumerate(boxes) if y <= row < y + h and x <= column < x + w), None)


def _shortest(tokens: list[int], kinds: list[int], moves: np.ndarray, needs: list[tuple[int, list[bool]]]) -> list[int]:
    """The fewest moves after which each needed slot holds one of its tokens. Tokens of one kind are alike."""
    codes = np.random.default_rng(0).integers(0, 2**56, (COLOURS, moves.shape[1]))
    layer, seen, trail = np.array([tokens], np.uint8), np.zeros(0, int), []
    while tokens and len(layer) and len(seen) < MAX_ARRANGEMENTS:
        children = moves[:, layer].reshape(-1, len(tokens))
        names, kept = np.unique(codes[kinds, children].sum(1), return_index=True)
        kept = kept[~np.isin(names, seen, assume_unique=True)]
        trail.append(np.divmod(kept, len(layer)))
        layer, seen = children[kept], np.union1d(seen, names)
        if len(won := np.flatnonzero(np.all([(layer[:, fit] == slot).any(1) for slot, fit in needs], 0))):
            plan, at = list[int](), won[0]
            for move, parent in reversed(trail):
                plan, at = [int(move[at]), *plan], parent[at]
            return plan
    return []


def _hops(uses: Sequence[Step]) -> list[list[int]]:
    """The shortest hops that explain every use. Squared lengths make a tile pass through a slot of its own colour."""
    last = uses[-1]
    if sorted(last.before[:CELLS]) != sorted(last.after[:CELLS]):
        return []
    slots: dict[str, list[Obj]] = defaultdict(list)
    for thing in small_things(last.before):
        slots[shape(thing)].append(thing)
    hops, explained = [], grid_of(last.before).copy()
    for group in slots.values():
        cells = [thing.click[2] * SIZE + thing.click[1] for thing in group]
        old = np.array([[use.before[cell] for use in uses] for cell in cells])
        new = np.array([[use.after[cell] for use in uses] for cell in cells])
        if (old == new).all() or len(group) > MAX_SLOTS:
            continue
        corners = np.array([thing[:2] for thing in group])
        cost = np.where((old[:, None] == new).all(2), ((corners[:, None] - corners) ** 2).sum(2), FORBIDDEN)
        for to, origin in enumerate(_cheapest_matching(cost)):
            if cost[origin, to] >= FORBIDDEN:
                return []
            if origin != to:
                y, x, h, w = group[to][:4]
                hops.append([h, w, *group[origin][:2], y, x])
                explained[y : y + h, x : x + w] = grid_of(last.after)[y : y + h, x : x + w]
    return hops if explained.tobytes() == last.after[:CELLS] else []


def _cheapest_matching(cost: np.ndarray) -> list[int]:
    """The row for each column, by the Hungarian method."""
    size = len(cost)
    row_price, column_price, row_of = np.zeros(size), np.zeros(size + 1), np.full(size + 1, -1)
    for row in range(size):
        row_of[size], column = row, size
        slack, came_from, used = np.full(size, np.inf), np.full(size, size), np.zeros(size + 1, bool)
        while row_of[column] >= 0:
            used[column] = True
            reduced = cost[row_of[column]] - row_price[row_of[column]] - column_price[:size]
            better = ~used[:size] & (reduced < slack)
            slack[better], came_from[better] = reduced[better], column
            column = int(np.where(used[:size], np.inf, slack).argmin())
            least = slack[column]
            row_price[row_of[used]] += least
            column_price[used] -= least
            slack[~used[:size]] -= least
        while column != size:
            row_of[column], column = row_of[came_from[column]], came_from[column]
    return list(row_of[:size].tolist())


def _bands(before: Grid, after: Grid) -> list[Params]:
    """Bands that between them explain the whole change, or none."""
    for axis in (0, 1):
        lines = np.flatnonzero(np.rot90(before != after, axis).any(1))
        bands = []
        for rows in np.split(lines, np.flatnonzero(np.diff(lines) > 1) + 1):
            top, bottom = int(rows[0]), int(rows[-1]) + 1
            ways = (axis, top, bottom), (axis + 2, SIZE - bottom, SIZE - top)
            fitting = filter(None, (_band(before, after, *way) for way in ways))
            bands.append(max(fitting, key=lambda band: band[1][3] - band[1][2], default=None))
        if all(bands) and len(bands) <= MAX_BANDS:
            return bands
    return []


def _band(before: Grid, after: Grid, turns: int, top: int, bottom: int) -> Params:
    old, new = np.rot90(before, turns)[top:bottom], np.rot90(after, turns)[top:bottom]
    changed = old != new
    colours = sorted({*old[changed].tolist(), *new[changed].tolist()})
    columns = np.flatnonzero(changed.any(0))
    left, right = int(columns[0]), int(columns[-1]) + 1
    fill, drain = int(new[changed[:, left], left][0]), int(old[changed[:, right - 1], right - 1][0])
    while left > 0 and (old[:, left - 1] == fill).mean() > 0.5:
        left -= 1
    while right < SIZE and (old[:, right] == drain).mean() > 0.5:
        right += 1
    for by in range(1, min(MAX_SLIDE, right - left) + 1):
        band, canvas = [turns, [top, bottom, left, right], by, fill, colours], before.copy()
        if slide(canvas, *band) and (np.rot90(canvas, turns)[top:bottom] == new).all():  # type: ignore[arg-type]
            return band
    return None
