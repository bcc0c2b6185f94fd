"""The planner on twins whose own `solve` has been taken away: as they are, and with a few lines of hints."""

from collections.abc import Sequence
from dataclasses import replace

from twin.errors import BadInputError
from twin.evals.benchmarks.cases import Case, Row, Table, ratio, without
from twin.sandbox.base import Sandbox
from twin.sandbox.searcher import Searcher
from twin.version import Twin

SECONDS = 10


def planner(cases: Sequence[Case], sandbox: Sandbox) -> Table:
    """Plans each cleared level from its start. Lengths are compared over the levels that were planned."""
    searcher = Searcher(sandbox)
    rows: list[Row] = []
    planned = actions = recorded_actions = 0
    seconds = 0.0
    for case in cases:
        twin = without(case.twin, "solve")
        for log, recorded in case.cleared_levels():
            search = searcher.plan(twin, log, SECONDS, may_reset=False)
            if search.outcome == "error":
                raise BadInputError(f"the twin of {case.name} failed in search: {search.note}")
            seconds += search.seconds
            if search.plan:
                planned, actions, recorded_actions = (
                    planned + 1,
                    actions + len(search.plan),
                    recorded_actions + recorded,
                )
            row: Row = {"game": case.name, "level": log[-1].level + 1, "recorded": recorded}
            row |= {"actions": len(search.plan) or None, "by": search.found_by, "shortest": search.shortest}
            rows.append(row | {"seconds": round(search.seconds, 2)})
    totals: Row = {"levels": len(rows), "planned": planned, "length ratio": ratio(actions, recorded_actions)}
    return Table(rows=rows, totals=totals | {"seconds": round(seconds, 1)})


def hints(cases: Sequence[Case], sandbox: Sandbox) -> Table:
    """The same, with each subfolder's `hints.py` added to the end of its twin."""
    return planner([_hinted(case) for case in cases], sandbox)


def _hinted(case: Case) -> Case:
    path = case.folder / "hints.py"
    if not path.exists():
        return case
    return replace(case, twin=Twin(f"{case.twin.source}\n{path.read_text(encoding='utf-8')}", case.twin.facts))
