"""Validate: replays the log in the twin."""

from twin.authors.views import changes
from twin.graph.nodes.observe import observe
from twin.graph.run import Run
from twin.graph.state import State


def validate(run: Run, state: State) -> State:
    observe(run, state)  # a worker that takes over a run can come in here, with the journal ahead of the state
    verdict = run.bench.verdict()
    at = verdict.first_mismatch
    return {
        "verdict": {
            "clean": verdict.clean,
            "twin_id": verdict.twin,
            "head": run.history.head,
            "transitions": verdict.transitions,
            "first_mismatch": at,
        },
        "counterexample": "" if at is None else _describe(run, at, verdict.error),
    }


def _describe(run: Run, at: int, error: str | None) -> str:
    entry = run.history.log[at]
    cause = error or changes(run.history.log[max(at - 1, 0)].frame, entry.frame, limit=4)
    return f"#{at}, action {entry.action}: {cause}"[:1000]
