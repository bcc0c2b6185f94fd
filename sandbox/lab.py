"""Work that reads the log: fitting facts, and an author's scratch code. Its worker never predicts."""

from twin.log import Log
from twin.sandbox.base import Sandbox
from twin.sandbox.follower import GRACE_SECONDS, MALFORMED, Follower, TwinFaultError
from twin.version import Twin

FIT_SECONDS = 30
SCRATCH_SECONDS = 60
MAX_OUTPUT = 8000


class Lab:
    def __init__(self, sandbox: Sandbox) -> None:
        self._follower = Follower(sandbox)

    def fit(self, twin: Twin, log: Log, at: int) -> tuple[Twin, str | None]:
        """The twin with facts fitted from entry `at` on, and any fault met on the way. Only the gate can pass it."""
        request = {"op": "fit", "log": [entry.to_json() for entry in log], "at": at, "seconds": FIT_SECONDS}
        try:
            reply = self._follower.call(twin, request, FIT_SECONDS + GRACE_SECONDS)
            return Twin(twin.source, dict(reply["facts"])), reply["fault"] and str(reply["fault"])[:2000]
        except (TwinFaultError, *MALFORMED) as fault:
            return twin, str(fault)

    def scratch(self, twin: Twin, log: Log, code: str) -> str:
        request = {"op": "scratch", "log": [entry.to_json() for entry in log], "code": code}
        try:
            return str(self._follower.call(twin, request, SCRATCH_SECONDS).get("output"))[:MAX_OUTPUT]
        except TwinFaultError as fault:
            return str(fault)
