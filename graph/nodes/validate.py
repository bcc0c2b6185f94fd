"""Validate: takes in a person's edit to the twin, and replays the log in the twin."""

from itertools import islice

import numpy as np

from twin.authors.pictures import GUTTER
from twin.authors.workbench import Workbench
from twin.graph.state import State, cut, edited_twin, fingerprint, picture
from twin.journal.entries import TWINS_GOAL, Aim

SHOWN_CELLS = 12


def validate(state: State, bench: Workbench) -> State:
    update = State()
    if source := edited_twin(state):
        _adopt(bench, source)
        update["twin_shown"] = fingerprint(source)
    verdict = bench.verdict()
    at = verdict.first_mismatch
    wrong = f"{len(verdict.mismatches)} are wrong, the first at #{at}"
    update |= _counterexample(bench, at)
    return update | {
        "verdict": {
            "clean": verdict.clean,
            "twin_id": verdict.twin,
            "head": bench.history.playthrough.head,
            "transitions": verdict.transitions,
            "first_mismatch": at,
        },
        "did": f"replayed {verdict.entries} frames: {'all match' if verdict.clean else wrong}",
    }


def _adopt(bench: Workbench, source: str) -> None:
    if source != bench.twin.source:
        bench.rewrite(source, "given in the graph's state", by="person")
        if bench.history.agenda.authors_turn:
            bench.history.record(Aim("goal", TWINS_GOAL))


def _counterexample(bench: Workbench, at: int | None) -> State:
    """The first frame that the twin gets wrong, in words and in pictures."""
    shown: State = {"counterexample": "", "predicted": "", "real": "", "difference": ""}
    if at is None:
        return shown
    entry, cause = bench.log[at], bench.verdict().error
    if not cause and (predicted := bench.predictor.frames(bench.twin, bench.log, [at]).get(at)) is not None:
        real, wrong = entry.frame, predicted != entry.frame
        cells = islice(zip(*wrong.nonzero(), strict=True), SHOWN_CELLS)
        cause = "; ".join(f"y {y} x {x} is {real[y, x]}, not {predicted[y, x]}" for y, x in cells)
        cause = f"{wrong.sum()} wrong: {cause}"
        difference = np.where(wrong, real, GUTTER)
        shown |= {"predicted": picture(predicted), "real": picture(real), "difference": picture(difference)}
    return shown | {"counterexample": cut(f"#{at}, action {entry.action}: {cause}", 1000)}
