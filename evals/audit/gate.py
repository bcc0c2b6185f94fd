"""Replays each claim's twin, as the gate did before the action was sent."""

from twin.frames import Action, digest, unpack
from twin.journal.entries import Claim
from twin.log import Transition
from twin.sandbox.predictor import Predictor
from twin.version import Twin

MAX_BATCH = 400


class Gate:
    """The gate again. As in play, each frame predicted exactly extends a clean replay, so claims come in batches."""

    def __init__(self, predictor: Predictor, findings: list[str]) -> None:
        self._predictor, self._findings = predictor, findings
        self._claims: list[tuple[Action, tuple[str, bool, bool]]] = []
        self._log: list[Transition] = []
        self._twin, self._first = Twin(""), 0

    @property
    def is_full(self) -> bool:
        return len(self._claims) >= MAX_BATCH

    def add(self, twin: Twin, number: int, claim: Claim) -> None:
        if not self._claims:
            self._twin, self._first = twin, number
        predicted = digest(unpack(claim.frame or "")[0]), claim.goal, claim.game_over
        self._claims.append((claim.action, predicted))

    def check(self, log: list[Transition]) -> None:
        claims, self._claims = self._claims, []
        if not claims:
            return
        self._log += log[len(self._log) : self._first]
        verdict = self._predictor.replay(self._twin, self._log)
        if not verdict.clean:
            cause = f" ({' '.join(verdict.error.split()):.100})" if verdict.error else ""
            wrong = f"a twin that does not replay action {verdict.first_mismatch}{cause}"
            self._findings.append(f"action {self._first} was taken under {wrong}")
            return
        predictions, _ = self._predictor.predict(self._twin, self._log, [action for action, _ in claims])
        made = [(digest(one.frame), one.goal, one.game_over) for one in predictions]
        for offset, (_, claimed) in enumerate(claims):
            if made[offset : offset + 1] != [claimed]:
                self._findings.append(f"the prediction for action {self._first + offset} is not its twin's")
                return
