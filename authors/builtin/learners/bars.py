"""Finds the lines that are step bars, and fits how fast each drains."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from twin.authors.builtin.rules.bars import Bar, line_cells
from twin.authors.builtin.rules.base import grid_of
from twin.frames import SIZE, Grid

MARGIN = 4  # a bar that no first frame shows is believed only this near an edge
DRAWN = 20  # a thin line of this many cells looks like a bar
BUDGETS = np.array(sorted(range(1, 401), key=lambda budget: (budget % 5 > 0, abs(budget - 60))))
LEADS = np.array([0.5 + 1e-6, 0.5 - 1e-6, 1e-6, 1 - 1e-6])
FITTED_ACTIONS = 200

type Lines = dict[int, tuple[int, int]]  # each bar's full and empty colours


class BarFinder:
    """A bar is a thin line whose cells keep turning from one colour to another, and seldom back."""

    def __init__(self) -> None:
        self.ticks: Counter[tuple[int, int, int]] = Counter()
        self.places: dict[tuple[int, int, int], set[int]] = defaultdict(set)
        self.drawn: set[tuple[int, int, int]] = set()
        self.stirs: Counter[int] = Counter()  # how often each line has changed in any way
        self.changes = 0
        self.lines: Lines = {}

    def observe(self, before: bytes, after: bytes) -> None:
        self.changes += before != after
        old, new = grid_of(before), grid_of(after)
        self._count(old, new, 0)
        self._count(old.T, new.T, SIZE)
        self.lines = {}
        for key, ticks in self.ticks.most_common():
            line, full, empty = key
            at_edge = not MARGIN <= line % SIZE < SIZE - MARGIN
            steady = len(self.places[key]) >= 3 and ticks * 8 >= self.changes
            believed = (at_edge or steady) if key in self.drawn else at_edge and steady
            if believed and self.ticks[line, empty, full] * 3 < ticks > self.stirs[line] / 2:
                self.lines.setdefault(line, (full, empty))

    def _count(self, old: Grid, new: Grid, base: int) -> None:
        changed = np.pad(old != new, ((2, 2), (0, 0)))
        thin = changed[2:-2] & ~changed[:-4] & ~changed[4:]
        for row in np.flatnonzero(thin.any(1)).tolist():
            cells = np.flatnonzero(thin[row])
            self.stirs[base + row] += 1
            pairs = set(zip(old[row, cells].tolist(), new[row, cells].tolist(), strict=True))
            for full, empty in pairs if len(pairs) <= 2 else ():
                key = base + row, full, empty
                self.ticks[key] += 1
                self.places[key].add(int(cells[0]))
                beside = old[[side for side in (row - 2, row + 2) if 0 <= side < SIZE]]
                if ((old[row] == full) & (beside != full).all(0)).sum() >= DRAWN:
                    self.drawn.add(key)


class BarsLearner:
    def __init__(self, first: bytes, lines: Lines) -> None:
        self.first, self.lines = first, lines
        self.bars = [Bar(line, first[line_cells(line)].hex()) for line in sorted(lines)]
        self.restart(first)

    def restart(self, frame: bytes) -> None:
        self.last = frame
        self.attempt = [(frame, False)]  # its first frames, each with whether the board changed

    def observe(self, frame: bytes, changed: bool, refit: bool) -> None:
        last, self.last = self.last, frame
        if not refit or len(self.attempt) > FITTED_ACTIONS:
            return
        self.attempt.append((frame, changed))
        for index, bar in enumerate(self.bars):
            spent = sum(bar.idle or moved for _, moved in self.attempt[1:-1])
            expected = bar.drained(last[bar.cells], spent) if bar.idle or changed else last[bar.cells]
            if expected != frame[bar.cells]:
                self.bars[index] = _fitted(bar, self.lines[bar.line], self.attempt)

    def ran_out(self) -> bool:
        """Whether a bar has at most a twentieth left."""
        fills = [(bar.cells, self.lines[bar.line][0]) for bar in self.bars]
        return any(self.last[cells].count(full) * 20 <= self.first[cells].count(full) > 0 for cells, full in fills)


def _fitted(bar: Bar, colours: tuple[int, int], attempt: Sequence[tuple[bytes, bool]]) -> Bar:
    """From an attempt's frames, each with whether the board changed. The bar stays as it is if no budget fits."""
    full, empty = colours
    lines = np.array([np.frombuffer(frame[bar.cells], np.int8) for frame, _ in attempt])
    gone = (lines[0] == full) & (lines == empty)
    counts, length = gone.sum(1), int((lines[0] == full).sum())
    if not counts.any():
        return bar
    earliest = np.flatnonzero(gone[np.flatnonzero(counts)[0]])
    span = np.flatnonzero(lines[0] == full)
    backwards = bool(earliest.mean() > span.mean())
    start = int(SIZE - 1 - earliest[-1] if backwards else earliest[0])
    rates = np.concatenate([[1.0], length / BUDGETS])
    for idle in (bar.idle, not bar.idle):
        spent = np.cumsum([0, *(idle or changed for _, changed in attempt[1:])])
        fits = (np.minimum((rates[:, None, None] * spent + LEADS[:, None]).astype(int), length) == counts).all(2)
        if fits.any():
            lead, rate = np.argwhere(fits.T)[0]
            return Bar(bar.line, bar.rest, backwards, start, full, empty, float(rates[rate]), float(LEADS[lead]), idle)
    return bar
