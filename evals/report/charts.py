"""The geometry of a sweep's two charts."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from twin.evals.metrics.figures import Level, Measurements
from twin.evals.sweeps.results import Played


@dataclass
class RunRow:
    """A row of the score map."""

    game: Played
    measured: Measurements | None = None
    link: str = ""
    fault: str = ""

    @property
    def levels(self) -> list[Level]:
        return (
            self.measured.levels if self.measured else [Level(actions=0, human=None, cleared=False)] * self.game.levels
        )


class Dot(NamedTuple):
    x: float  # from 0 to 1, as is y
    y: float
    game: str
    number: int
    level: Level


class Scatter(NamedTuple):
    dots: list[Dot]
    ticks: dict[int, float]


def scatter(rows: list[RunRow]) -> Scatter:
    """Each level that was played, our actions against humans', on equal logarithmic axes."""
    played = [
        (row.game.game_id, number, level, level.human)
        for row in rows
        for number, level in enumerate(row.levels, 1)
        if level.human and level.actions
    ]
    span = math.log(1.3 * max([10, *(max(level.actions, human) for *_, level, human in played)]))
    dots = [
        Dot(math.log(human) / span, math.log(level.actions) / span, game, number, level)
        for game, number, level, human in played
    ]
    ticks = [step * 10**power for power in range(7) for step in (1, 3)]
    return Scatter(dots, {tick: math.log(tick) / span for tick in ticks if math.log(tick) <= span})
