"""Finds a step bar's place, budget, rounding and colours from the frames, for `step_bar` to draw."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from twin.changes import Change, Mask, box_of
from twin.frames import SIZE, Grid
from twin.kit.bars import ROUNDINGS, Line, StepBar, Tint, bar_of, cells_of
from twin.looks import looks
from twin.rehearsal import Rehearsal, count

BUDGETS = np.arange(1, 2049)
SHORTEST, THICKEST = 8, 4
STYLES = [(rounding, notch, laps) for laps in (False, True) for notch in (1, 2, 3, 4) for rounding in ROUNDINGS]

type Style = tuple[str, int, bool]  # the rounding, the cells in one notch, and whether the bar starts again when spent


class Reading(NamedTuple):
    """A bar as one frame shows it."""

    used: float
    boundary: int  # the cells before the colour changes, or 0 if it does not
    head: int  # the colour at the end that is spent first
    rest: int
    fresh: int  # the colour on the attempt's first frame


class BarFitter:
    def __init__(self, rehearsal: Rehearsal) -> None:
        self.rehearsal = rehearsal

    def fit(self, index: int, wrong: Mask) -> list[Change]:
        """Sets the bar that leaves the fewest wrong cells at an entry and none before it, if that is a gain."""
        rehearsal, level = self.rehearsal, self.rehearsal.log[index].level
        if rehearsal.used.get(index) is None:
            return []
        kept, known = dict(looks.bars), bar_of(level)
        places = _places(rehearsal.frame(rehearsal.began[index]), rehearsal.frame(index), wrong)
        best, fewest = {}, count(wrong)
        for lines in dict.fromkeys([*([known.lines] if known else []), *places]):
            if fewest and (bars := self._bars(lines, index)):
                looks.bars.update(bars)
                errors = rehearsal.errors(index)
                if errors < fewest and rehearsal.holds(range(rehearsal.levels[min(bars)].start, index)):
                    best, fewest = bars, errors
                looks.bars.clear()
                looks.bars.update(kept)
        looks.bars.update(best)
        return [_change(index, level, bar) for level, bar in best.items() if bar != kept.get(level)]

    def undetermined(self, end: int) -> list[str]:
        """The levels' bars for which more than one budget fits."""
        return [
            f"bar[{level}]"
            for level in self.rehearsal.levels
            if (bar := bar_of(level)) and len(_budgets(self._read(bar.lines, level, end), bar.lines, bar.style)) != 1
        ]

    def _bars(self, lines: tuple[Line, ...], index: int) -> dict[int, StepBar]:
        """This level's bar; and those of earlier levels anew, if it takes another style that fits them too."""
        level = self.rehearsal.log[index].level
        readings, known = self._read(lines, level, index + 1), bar_of(level)
        if known and (bar := _bar(readings, lines, known.style, known)):
            return {level: bar}
        earlier = {at: StepBar(*bar) for at, bar in looks.bars.items() if at < level and at in self.rehearsal.levels}
        read = {at: self._read(bar.lines, at, index) for at, bar in earlier.items()}
        alone: dict[int, StepBar] = {}
        for style in STYLES:
            if bar := _bar(readings, lines, style, known):
                again = {at: new for at, old in earlier.items() if (new := _bar(read[at], old.lines, style, old))}
                if len(again) == len(earlier):
                    return again | {level: bar}
                alone = alone or {level: bar}
        return alone

    def _read(self, lines: tuple[Line, ...], level: int, end: int) -> list[Reading]:
        rehearsal, readings = self.rehearsal, {}
        entries, cells = rehearsal.levels[level], cells_of(lines[0])
        for index in range(entries.start, min(entries.stop, end)):
            used = rehearsal.used.get(index)
            if used is not None and used not in readings and rehearsal.log[index].phase != "won":
                line = rehearsal.real[index][cells]
                boundary = (len(line) - len(line.lstrip(line[:1]))) % len(line)
                fresh = rehearsal.real[rehearsal.began[index]][cells.start]
                readings[used] = Reading(used, boundary, line[0], line[boundary], fresh)
        return sorted(readings.values())


def _places(first: Grid, frame: Grid, wrong: Mask) -> list[tuple[Line, ...]]:
    """Where a bar may be: thin bands of one colour on the first frame, of which one end has changed colour since."""
    bands = sorted(_bands(first, frame, wrong), key=lambda band: -band[0].length)
    places = list(bands)
    # Some games show the same bar twice.
    for band in bands:
        twins = [other for other in bands if other[0].length == band[0].length and other[0].stride == -band[0].stride]
        places += [(*band, *other) for other in twins]
    return places


def _bands(first: Grid, frame: Grid, wrong: Mask) -> Iterator[tuple[Line, ...]]:
    numbers = np.arange(SIZE * SIZE).reshape(SIZE, SIZE)
    for turns in range(4):
        was, now = np.rot90(first, turns), np.rot90(frame, turns)
        cell, suspect = np.rot90(numbers, turns), np.rot90(wrong, turns)
        found = [(x, length, y) for y in range(SIZE) for x, length in _spent_runs(was[y], now[y], suspect[y])]
        for (x, length), group in groupby(sorted(found), key=lambda run: run[:2]):
            rows = [y for _, _, y in group]
            for _, adjacent in groupby(enumerate(rows), key=lambda pair: pair[1] - pair[0]):
                band = [y for _, y in adjacent]
                beside = [y for y in (band[0] - 1, band[-1] + 1) if 0 <= y < SIZE]
                blends = any((was[y, x : x + length] == was[band[0], x]).all() for y in beside)
                if len(band) <= THICKEST and (len(beside) == 1 or not blends):
                    yield tuple(Line(int(cell[y, x]), int(cell[y, x + 1] - cell[y, x]), length) for y in band)


def _spent_runs(was: Grid, now: Grid, suspect: Mask) -> Iterator[tuple[int, int]]:
    """The start and length of each run of one colour in `was` that now begins in another, and has a wrong cell."""
    x = 0
    for colour, run in groupby(was.tolist() if suspect.any() else []):
        length = len(list(run))
        part = slice(x, x + length)
        if length >= SHORTEST and now[x] != colour and suspect[part].any() and np.count_nonzero(np.diff(now[part])) < 2:
            yield x, length
        x += length


def _budgets(readings: list[Reading], lines: tuple[Line, ...], style: Style) -> NDArray[np.int64]:
    budgets, length = BUDGETS, lines[0].length
    for used, boundary, head, _, fresh in reversed(readings):
        spent = StepBar(lines, 1, *style).spent(used, budgets)
        shown = boundary or (0 if head == fresh else length)
        budgets = budgets[spent == shown]
        if not len(budgets):
            break
    return budgets


def _bar(readings: list[Reading], lines: tuple[Line, ...], style: Style, known: StepBar | None) -> StepBar | None:
    budgets = _budgets(readings, lines, style).tolist()
    if not budgets or not readings:
        return None
    # Budgets tend to be repeated, to be a simple multiple of the bar's length, or to be round numbers.
    length, middle = lines[0].length // style[1], budgets[len(budgets) // 3]
    likely = [known.budget if known else length, length, 2 * length]
    nearest_round = min(budgets, key=lambda budget: (budget % 10 != 0, budget % 5 != 0, abs(budget - middle)))
    bar = StepBar(lines, next((budget for budget in likely if budget in budgets), nearest_round), *style)
    tints, reached = _tints(readings, bar), readings[-1].used / bar.budget
    unseen = [Tint(*tint) for tint in (known.tints if known else ()) if tint[0] > reached]
    return bar._replace(tints=(*tints, *unseen))


def _tints(readings: list[Reading], bar: StepBar) -> list[Tint]:
    tints, before = [Tint(0, -1, -1)], 0.0
    for used, _, head, rest, fresh in readings:
        spent, (since, empty, full) = bar.spent(used, bar.budget), tints[-1]
        if spent and empty < 0:
            empty = head
            tints[-1] = Tint(since, empty, full)
        now_empty, now_full = head if spent else empty, rest if rest != fresh else -1
        if spent == bar.lines[0].length:
            now_full = full
        if (now_empty, now_full) != (empty, full):
            tints.append(Tint(_simplest_share(before / bar.budget, used / bar.budget), now_empty, now_full))
        before = used
    return tints


def _simplest_share(above: float, most: float) -> float:
    """Such as a half or three quarters, which is likely to hold on a level with another budget."""
    shares = (float(Fraction(int(most * parts), parts)) for parts in (1, 2, 4, 3, 5, 10))
    return next((share for share in shares if above < share <= most), most)


def _change(index: int, level: int, bar: StepBar) -> Change:
    cells = np.zeros(SIZE * SIZE, bool)
    for line in bar.lines:
        cells[cells_of(line)] = True
    value = f"budget {bar.budget}, {bar.rounding}"
    return Change("bar", index, f"bar[{level}]", value, count(cells), box_of(cells.reshape(SIZE, SIZE)))
