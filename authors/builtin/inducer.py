"""Reads the log as it grows, and keeps the level and the twin up to date with it."""

import json

from twin.authors.builtin.learners.bars import BarFinder
from twin.authors.builtin.level import LEARNING_ACTIONS, Level
from twin.authors.builtin.source import twin_source
from twin.authors.builtin.table import Table
from twin.log import Log
from twin.version import Twin


class Inducer:
    """What it knows depends on the log alone, so a resumed run starts where the last one stopped."""

    def __init__(self) -> None:
        self.finder = BarFinder()
        self.level: Level | None = None
        self.table: Table | None = None
        self.settled: dict[str, str] = {}  # the facts of cleared levels
        self.used: set[str] = set()  # what those need of the source
        self.opened, self.read = 0, 1  # where the level began in the log, and how far that has been read

    def study(self, log: Log) -> Level:
        level = self.level or Level(log[0], {}, None)
        for index in range(self.read, len(log)):
            transition = log[index]
            if not transition.starts and transition.phase == "playing" and level.actions < LEARNING_ACTIONS:
                self.finder.observe(log[index - 1].frame.tobytes(), transition.frame.tobytes())
            if self.finder.lines.keys() != level.bars.lines.keys():
                # A bar found or dropped changes which frames count as the same board.
                level = Level(log[self.opened], self.finder.lines, level.earlier)
                for past in range(self.opened + 1, index):
                    level.absorb(log[past])
            level.absorb(transition)
            if transition.cleared and transition.starts:
                self.settled, self.used = self._facts(level, log, index + 1), self.used | level.used
                level, self.opened = Level(transition, self.finder.lines, level), index
        self.level, self.read = level, len(log)
        return level

    def twin(self, log: Log) -> Twin:
        level = self.study(log)
        return Twin(twin_source(frozenset(self.used | level.used)), self._facts(level, log, len(log)))

    def _facts(self, level: Level, log: Log, end: int) -> dict[str, str]:
        if not self.table or self.table.rules is not level.facts:
            self.table = Table(level, self.opened)
        self.table.extend(log, end)
        return self.settled | {json.dumps(key): value for key, value in self.table.facts.items()}
