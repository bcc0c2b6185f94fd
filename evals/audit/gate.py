"""Replays each claim's twin, as the gate did before the action was sent."""

from typing import NamedTuple

from twin.frames import Action, digest, unpack
from twin.journal.entries import Claim
from twin.log import Transition
from twin.sandbox.predictor import Predictor
from twin.version import Twin

MAX_BATCH = 400


class Commitment(NamedTuple):
    """What a twin said of one action. Which outcome it called likeliest does not matter."""

    frames: frozenset[str]  # digests
    goal: bool
    game_over: bool
    draws: bool


class Gate:
    """The gate again. As in play, each frame predicted exactly extends a clean replay, so claims come in batches."""

    def __init__(self, predictor: Predictor, findings: list[str]) -> None:
        self._predictor, self._findings = predictor, findings
        self._claims: list[tuple[Action, Commitment]] = []
        self._log: list[Transition] = []
        self._whole_log: list[Transition] = []
        self._twin, self._first = Twin(""), 0

    @property
    def is_full(self) -> bool:
        """A step that draws ends a batch, since the next action needs that draw on record."""
        return len(self._claims) >= MAX_BATCH or any(claimed.draws for _, claimed in self._claims[-1:])

    def add(self, twin: Twin, number: int, claim: Claim) -> None:
        if self._claims and twin.id != self._twin.id:  # its draws were revised
            self.check(self._whole_log)
        if not self._claims:
            self._twin, self._first = twin, number
        frames = frozenset([digest(unpack(claim.frame or "")[0]), *(claim.outcomes or ())])
        self._claims.append((claim.action, Commitment(frames, claim.goal, claim.game_over, bool(claim.outcomes))))

    def check_last_draws(self, twin: Twin) -> None:
        """No action follows a run's last draws, yet its `chance_bits` count them. Call this after the last `check`."""
        if twin.id != self._twin.id and twin.id_without_draws == self._twin.id_without_draws:
            verdict = self._predictor.replay(twin, self._log)
            if not verdict.clean:
                self._findings.append(f"the run's last draws do not replay action {verdict.first_mismatch}")

    def check(self, log: list[Transition]) -> None:
        claims, self._claims, self._whole_log = self._claims, [], log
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
        made = [
            Commitment(frozenset(one.outcomes or [digest(one.frame)]), one.goal, one.game_over, bool(one.outcomes))
            for one in predictions
        ]
        for offset, (_, claimed) in enumerate(claims):
            if made[offset : offset + 1] != [claimed]:
                self._findings.append(f"the prediction for action {self._first + offset} is not its twin's")
                return
