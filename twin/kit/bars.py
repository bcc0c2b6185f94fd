"""The step bar."""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from twin.frames import SIZE, Grid
from twin.looks import looks

type Rounding = Literal["round", "floor", "ceil", "half_up", "half_down"]

# Each takes a number or an array of them.
ROUNDINGS: dict[str, Callable[[Any], Any]] = {
    "round": lambda cells: np.rint(cells) if isinstance(cells, np.ndarray) else round(cells),
    "ceil": lambda cells: -(-cells // 1),
    "floor": lambda cells: cells // 1,
    "half_up": lambda cells: (cells + 0.5) // 1,
    "half_down": lambda cells: -((0.5 - cells) // 1),
}


def bar(line: Grid, left: float, budget: float, full: int | None, empty: int, rounding: Rounding = "round") -> None:
    """Fills a slice of the frame in place: the share `left / budget` from its start is `full`, and the rest `empty`.

    Slice backwards for a bar that drains from the other end. With `full=None` the full part is left as it is.
    """
    cells = int(ROUNDINGS[rounding](len(line) * min(max(left, 0), budget) / budget))
    if full is not None:
        line[:cells] = full
    line[cells:] = empty


def step_bar(grid: Grid, used: float) -> Grid:
    """Draws in place how the step bar differs from the level's first frame, after `used` actions that cost.

    The harness fits all else to the log.
    """
    looks.open_to("step_bar")
    if grid.shape != (SIZE, SIZE):
        raise ValueError(f"step_bar takes the whole frame, not a part of shape {grid.shape}")
    if not math.isfinite(used):
        raise ValueError(f"step_bar takes the number of actions used, not {used}")
    looks.used = used
    if fitted := bar_of(looks.level):
        spent = int(fitted.spent(used, fitted.budget))
        _, empty, full = next(tint for tint in reversed(fitted.tints) if tint[0] <= max(used, 0) / fitted.budget)
        for line in fitted.lines:
            if full >= 0:
                grid.flat[cells_of(line)] = full
            if empty >= 0 and spent:
                grid.flat[cells_of(line, spent)] = empty
    return grid


class Line(NamedTuple):
    """Cells of the flattened frame, from the end that is spent first."""

    start: int
    stride: int
    length: int


def cells_of(line: Line, most: int | None = None) -> slice:
    stop = line.start + line.stride * (most or line.length)
    return slice(line.start, stop if stop >= 0 else None, line.stride)


class Tint(NamedTuple):
    """A bar's colours once a share of the budget is used. With -1, that part is left as it is."""

    since: float
    empty: int
    full: int


class StepBar(NamedTuple):
    lines: tuple[Line, ...]
    budget: int
    rounding: str  # of the part that is left
    notch: int  # the cells that go at a time
    laps: bool  # whether it starts again when it is spent
    tints: tuple[Tint, ...] = ()

    @property
    def style(self) -> tuple[str, int, bool]:
        return self.rounding, self.notch, self.laps

    def spent(self, used: float, budget: Any) -> Any:
        """The cells spent under a budget, or under each of an array of budgets."""
        notches, used = self.lines[0].length // self.notch, max(used, 0)
        if self.laps and used:
            left = -used % budget
        else:
            left = np.maximum(budget - used, 0) if isinstance(budget, np.ndarray) else max(budget - used, 0)
        return (notches - ROUNDINGS[self.rounding](notches * left / budget)) * self.notch


def bar_of(level: int) -> StepBar | None:
    """Until a level shows otherwise, its bar is like the last one's."""
    known = max((other for other in looks.bars if other <= level), default=None)
    if known is None:
        return None
    lines, *rest = looks.bars[known]
    return StepBar(tuple(Line(*line) for line in lines), *rest)
