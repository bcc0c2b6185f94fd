"""Search and replay, each against its plain form in the same sandbox."""

import inspect
import json
import time
from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any

from twin.errors import BadInputError
from twin.evals.benchmarks import plain
from twin.evals.benchmarks.cases import Case, Row, Table, ratio, without
from twin.log import Log
from twin.sandbox.base import Sandbox
from twin.sandbox.lab import Lab
from twin.sandbox.predictor import Predictor
from twin.sandbox.searcher import Searcher
from twin.version import IDENTITY, Twin

SEARCH_SECONDS, BASELINE_SECONDS = 30, 15
SEARCH_AIDS = ("key", "resource", "heuristic")
REPLAY_LENGTHS, REPEATS = (1000, 10_000), 5


def search(cases: Sequence[Case], sandbox: Sandbox) -> Table:
    """Plans each cleared level from its start: as the twin is written, without its search aids, and plainly."""
    lab, aided, unaided = Lab(sandbox), Searcher(sandbox), Searcher(sandbox)
    rows: list[Row] = []
    solved = solved_unaided = 0
    seconds = megabytes = ours_where_plain = plain_seconds = 0.0
    for case in cases:
        for log, _ in case.cleared_levels():
            found = aided.plan(case.twin, log, SEARCH_SECONDS)
            bare = unaided.plan(without(case.twin, *SEARCH_AIDS), log, SEARCH_SECONDS)
            baseline = plainly(lab, case.twin, log, f"frame_keyed_search(session.twin, log, {BASELINE_SECONDS})")
            solved, solved_unaided = solved + bool(found.plan), solved_unaided + bool(bare.plan)
            seconds, megabytes = seconds + found.seconds, max(megabytes, found.megabytes)
            if baseline["actions"]:
                ours_where_plain, plain_seconds = ours_where_plain + found.seconds, plain_seconds + baseline["seconds"]
            row: Row = {"game": case.name, "level": log[-1].level + 1}
            row |= {"actions": len(found.plan) or None, "seconds": round(found.seconds, 4)}
            row |= {"unaided actions": len(bare.plan) or None, "unaided seconds": round(bare.seconds, 4)}
            rows.append(row | {"plain actions": baseline["actions"], "plain seconds": round(baseline["seconds"], 4)})
    totals: Row = {"levels": len(rows), "solved": solved, "seconds": round(seconds, 2), "megabytes": round(megabytes)}
    totals |= {"solved unaided": solved_unaided, "solved plainly": sum(bool(row["plain actions"]) for row in rows)}
    return Table(rows=rows, totals=totals | {"times faster than plain": ratio(plain_seconds, ours_where_plain)})


def replay(cases: Sequence[Case], sandbox: Sandbox) -> Table:
    """The gate's whole round trip, on a recording repeated to each length. Each time is the least of five."""
    lab, predictor = Lab(sandbox), Predictor(sandbox)
    rows: list[Row] = []
    sums = {length: [0.0, 0.0] for length in REPLAY_LENGTHS}
    for case in cases:
        for length in REPLAY_LENGTHS:
            log = list(islice(cycle(case.log), length + 1))
            whole, one_more, bare = (min(times) for times in zip(*_trials(case, log, predictor, lab), strict=True))
            sums[length] = [sums[length][0] + whole, sums[length][1] + bare]
            row: Row = {"game": case.name, "transitions": length, "ms": _ms(whole), "bare ms": _ms(bare)}
            rows.append(row | {"ratio": ratio(whole, bare), "one more, ms": _ms(one_more)})
    return Table(rows=rows, totals={f"ratio at {length}": ratio(*pair) for length, pair in sums.items()})


def _trials(case: Case, log: Log, predictor: Predictor, lab: Lab) -> list[tuple[float, float, float]]:
    """Seconds for a whole replay, for one more entry, and for the bare loop."""
    trials, shorter = [], log[:-1]
    for _ in range(REPEATS):
        predictor.replay(IDENTITY, log[:1])  # so that the twin is loaded afresh, as after an edit
        began = time.monotonic()
        predictor.replay(case.twin, shorter)
        middle = time.monotonic()
        verdict = predictor.replay(case.twin, log)
        ended = time.monotonic()
        if not verdict.clean:
            raise BadInputError(f"the twin of {case.name} does not replay its recording: see `twin check`")
        bare = plainly(lab, case.twin, log, "bare_loop(session.twin, log)")["seconds"]
        trials.append((ended - began, ended - middle, bare))
    return trials


def plainly(lab: Lab, twin: Twin, log: Log, call: str) -> dict[str, Any]:
    report = f"import json\nfrom twin.sandbox.requests.session import session\nprint(json.dumps({call}))"
    output = lab.scratch(twin, log, f"{inspect.getsource(plain)}\n{report}")
    try:
        return dict(json.loads(output))
    except ValueError:
        raise BadInputError(f"a twin failed in the baseline: {output}") from None


def _ms(seconds: float) -> float:
    return round(1000 * seconds, 2)
