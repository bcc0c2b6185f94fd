"""The host's end of the gate. The worker behind it is sent first frames and actions, and nothing else."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from twin.frames import Action, Grid, as_grid, unpack
from twin.log import Log
from twin.outcomes import MAX_BRANCHES
from twin.sandbox.base import Message, Sandbox, StateLostError
from twin.sandbox.follower import MALFORMED, SECONDS_PER_STEP, Follower, TwinFaultError
from twin.verdict import Verdict
from twin.version import IDENTITY, Twin

REPLAY_SECONDS = 10


@dataclass(frozen=True)
class Prediction:
    frame: Grid
    goal: bool
    game_over: bool
    outcomes: tuple[str, ...] = ()  # if the step draws, the digest of each frame that it may show


class Predictor:
    def __init__(self, sandbox: Sandbox) -> None:
        self._follower = Follower(sandbox, rewinds=True)
        self._verdict = Verdict("")
        self._twin = IDENTITY  # the one that the verdict covers

    def replay(self, twin: Twin, log: Log) -> Verdict:
        """The verdict on the whole log. An unchanged twin replays only what is new."""
        self._amend(twin, log)
        self._twin = twin
        follower, known = self._follower, self._follower.known(twin, log)
        if known == len(log):
            return self._verdict if self._verdict.twin == twin.id else self._verdict.reopened(twin.id, known)
        if any(at >= known for at in self._verdict.goal_faults.values()):
            follower.forget()
            known = 0
        earlier = self._verdict.reopened(twin.id, known) if known else Verdict(twin.id)
        try:
            start, reply = follower.follow(twin, log, {"op": "replay"}, REPLAY_SECONDS)
            earlier = earlier if start else Verdict(twin.id)
            self._verdict = earlier.extended(log, reply)
        except TwinFaultError as fault:
            self._verdict = earlier.failed(log, str(fault))
        except MALFORMED:
            self._verdict = earlier.failed(log, "the twin tampered with the worker's reply")
        return self._verdict

    def _amend(self, twin: Twin, log: Log) -> None:
        """A twin that only adds cells memorised for the last entry judged need not replay the entries before it."""
        old, verdict = self._twin, self._verdict
        last = verdict.entries - 1
        key = json.dumps({"memorised": last})
        if key not in twin.facts or key in old.facts or last not in verdict.mismatches[-1:] or last in verdict.errors:
            return
        added = {key: twin.facts[key]}
        amended = Twin(old.source, {**old.facts, **added}, old.draws)
        if self._follower.known(old, log) != verdict.entries or twin.id != amended.id:
            return
        judged = log[: verdict.entries]
        with suppress(TwinFaultError, StateLostError, *MALFORMED):  # the twin is then replayed afresh
            reply = self._follower.call(None, {"op": "amend", "memorised": added}, REPLAY_SECONDS)
            self._verdict = verdict.reopened(twin.id, last).extended(judged, reply)
            self._follower.holds(twin, judged)

    def frames(self, twin: Twin, log: Log, indices: Iterable[int]) -> dict[int, Grid]:
        """What the twin shows at some entries of the log, colours out of range included."""
        try:
            reply = self._ask(twin, log, {"op": "frames", "indices": list(indices)}, len(log))
            return {int(index): unpack(packed)[0] for index, packed in reply["frames"].items()}
        except (TwinFaultError, *MALFORMED):
            return {}

    def predict(self, twin: Twin, log: Log, actions: Sequence[Action]) -> tuple[list[Prediction], str | None]:
        """Predictions for actions that would follow the log, up to the first that draws, and any fault on the way."""
        try:
            reply = self._ask(twin, log, {"op": "predict", "actions": actions}, len(actions))
            predictions = []
            for frame, goal, over, digests in reply["steps"][: len(actions)]:
                outcomes = tuple(str(digest)[:32] for digest in digests[:MAX_BRANCHES])
                predictions.append(Prediction(as_grid(unpack(frame)[0]), bool(goal), bool(over), outcomes))
                if outcomes:
                    break
            return predictions, reply["fault"] and str(reply["fault"])
        except (TwinFaultError, *MALFORMED) as fault:
            return [], str(fault)

    def _ask(self, twin: Twin, log: Log, request: Message, steps: int) -> Message:
        self.replay(twin, log)
        return self._follower.follow(twin, log, request, REPLAY_SECONDS + SECONDS_PER_STEP * steps)[1]
