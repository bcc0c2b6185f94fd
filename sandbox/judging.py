"""A twin's facts fitted to a finished log, and the gate's verdict on it."""

from twin.changes import Fit
from twin.log import Log
from twin.sandbox.base import Sandbox
from twin.sandbox.lab import Lab
from twin.sandbox.predictor import Predictor
from twin.verdict import Verdict
from twin.version import Twin


def fit_and_judge(twin: Twin, log: Log, sandbox: Sandbox, mend: bool = False) -> tuple[Fit, Verdict]:
    predictor = Predictor(sandbox)
    verdict = predictor.replay(twin, log)
    if not verdict.takes_facts and (verdict.clean or not mend):
        return Fit(twin), verdict
    # Facts that came with the twin are taken to hold all that `learn` could tell from the entries that they fit.
    start = min(verdict.mismatches, default=verdict.transitions) if twin.facts else 0
    fit = Lab(sandbox).fit(twin, log, start, mend=mend)
    return fit, predictor.replay(fit.twin, log)
