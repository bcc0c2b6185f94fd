"""What the graph, the gate and the journal add to a planned action, early and late in a long run."""

import tempfile
import time
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from twin.authors.workbench import Workbench
from twin.errors import BadInputError
from twin.evals.benchmarks.cases import Case, Row, Table, ratio
from twin.evals.benchmarks.speed import plainly
from twin.evals.playing import play_on
from twin.frames import Action
from twin.games.base import GameInfo
from twin.graph import runs
from twin.graph.context import Context
from twin.log import Log, Transition
from twin.sandbox.base import Sandbox
from twin.sandbox.lab import Lab
from twin.version import IDENTITY

MARKS, MARGIN = (500, 5000), 250  # each figure is a mean over the actions within the margin of a mark
PLAN_LENGTH = 26  # the median of known solutions to the public games' levels


class Treadmill:
    """Game and author at once. It repeats a recording's first level, with RESET in place of the winning action."""

    info = GameInfo("treadmill")
    plans_for_itself = True

    def __init__(self, log: Log) -> None:
        self.lap = list(takewhile(lambda entry: not entry.cleared, log))

    def entries(self, start: int, count: int) -> list[Transition]:
        return [self.lap[at % len(self.lap)] for at in range(start, start + count)]

    def turn(self, bench: Workbench) -> None:
        bench.probe([entry.action for entry in self.entries(len(bench.log), PLAN_LENGTH)], "another lap")

    def open(self) -> tuple[Transition, int]:
        return self.lap[0], 1

    def act(self, action: Action, log: Log) -> Transition:
        return self.entries(len(log), 1)[0]

    recover = act

    def session(self) -> dict[str, Any]:
        return {}

    secrets = session

    def attach(self, log: Log, session: dict[str, Any], secrets: dict[str, Any] | None = None) -> None:
        """It keeps no state."""

    def close(self, finished: bool) -> None:
        """It holds nothing."""


def harness(cases: Sequence[Case], sandbox: Sandbox) -> Table:
    """Wall time per action, disk syncs included, less a bare loop over the twin. The game answers at once."""
    rows: list[Row] = []
    early = late = 0.0
    for case in cases:
        treadmill, actions = Treadmill(case.log), MARKS[-1] + MARGIN
        bare = plainly(Lab(sandbox), case.twin, treadmill.entries(0, actions), "bare_loop(session.twin, log)")
        clock, bare_ms = _clock(case, treadmill, actions), 1000 * bare["seconds"] / actions
        added = [1000 * (clock[mark + MARGIN] - clock[mark - MARGIN]) / (2 * MARGIN) - bare_ms for mark in MARKS]
        early, late = early + added[0] / len(cases), late + added[-1] / len(cases)
        row: Row = {"game": case.name, "bare ms": round(bare_ms, 2)}
        rows.append(row | {f"added ms at {mark}": round(ms, 2) for mark, ms in zip(MARKS, added, strict=True)})
    totals: Row = {f"added ms at {MARKS[0]}": round(early, 2), f"added ms at {MARKS[-1]}": round(late, 2)}
    return Table(rows=rows, totals=totals | {"ratio": ratio(late, early)})


def _clock(case: Case, treadmill: Treadmill, actions: int) -> dict[int, float]:
    """When each count of actions was reached."""
    clock: dict[int, float] = {}

    def note(event: dict[str, Any]) -> None:
        clock.setdefault(event["actions"], time.monotonic())

    context = Context.of(author="builtin", sandbox="local", max_actions=actions, max_level_actions=actions)
    with (
        tempfile.TemporaryDirectory() as scratch,
        runs.begin(treadmill, IDENTITY, context, Path(scratch).resolve()) as run,
    ):
        run.author = treadmill
        run.bench.install(case.twin, "as the author's own, which the harness does not search")
        result = play_on(run, note)
    if result.actions < actions:
        raise BadInputError(f"the run on {case.name} stopped after {result.actions} actions: {result.reason}")
    return clock
