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
    fit = Lab(sandbox).fit(twin, log, 0, mend=mend)
    return fit, predictor.replay(fit.twin, log)
