"""Work that reads the log: fitting facts, stop conditions, and an author's scratch code. Its worker never predicts."""

from collections.abc import Sequence
from typing import Any, get_args

from twin.changes import Box, Change, Fit, Kind
from twin.errors import BadInputError
from twin.fitting import OUT_OF_TIME
from twin.log import Log
from twin.sandbox.base import Message, Sandbox, StateLostError
from twin.sandbox.follower import GRACE_SECONDS, MALFORMED, SECONDS_PER_STEP, Follower, TwinFaultError
from twin.version import Twin

FIT_SECONDS = 30
CONDITION_SECONDS = 5
SCRATCH_SECONDS = 60
MAX_OUTPUT = 8000


class Lab:
    def __init__(self, sandbox: Sandbox) -> None:
        self._follower = Follower(sandbox)
        self._twin: Twin | None = None  # the one that the worker holds
        self._after_scratch = False

    def fit(
        self,
        twin: Twin,
        log: Log,
        at: int,
        *,
        watched: Sequence[tuple[int, int, Box]] = (),
        mend: bool = False,
        skins: bool = True,
        facts: bool = True,
    ) -> Fit:
        """The twin with facts fitted from entry `at` on. Only the gate can pass it.

        What stays wrong in a `watched` span's box is memorised, and with `mend` small surprises are repaired.
        Without `skins` the twin's skins stay empty, and without `facts` nothing is filled in at all.
        """
        if not facts:
            return Fit(twin)
        request = {"op": "fit", "at": at, "seconds": FIT_SECONDS, "watched": watched, "mend": mend, "skins": skins}
        try:
            reply = self._ask(twin, log, request, FIT_SECONDS + GRACE_SECONDS)
            fault = reply["fault"] and str(reply["fault"])[:2000]
            undetermined = tuple(str(name)[:100] for name in reply["undetermined"])
            changes = tuple(sorted(map(_change, reply["changes"]), key=lambda change: change.entry))
            draws = twin.draws.revised(*reply["draws"]) if reply["draws"] else twin.draws
            fit = Fit(
                Twin(twin.source, dict(reply["facts"]), draws), fault, fault == OUT_OF_TIME, undetermined, changes
            )
        except (TwinFaultError, BadInputError, *MALFORMED) as error:
            self._follower.forget()
            return Fit(twin, str(error))
        self._hold(fit.twin, log)
        return fit

    def holds(self, twin: Twin, log: Log, expression: str) -> bool:
        """Whether an author's expression in `frame`, `before` and `s` is true now. Raises TwinFaultError."""
        seconds = CONDITION_SECONDS + SECONDS_PER_STEP * len(log)
        return bool(self._ask(twin, log, {"op": "holds", "expression": expression}, seconds).get("holds"))

    def scratch(self, twin: Twin, log: Log, code: str) -> str:
        try:
            return str(self._ask(twin, log, {"op": "scratch", "code": code}, SCRATCH_SECONDS).get("output"))[
                :MAX_OUTPUT
            ]
        except TwinFaultError as fault:
            return str(fault)

    def _ask(self, twin: Twin, log: Log, request: Message, seconds: float) -> Message:
        """The worker keeps the log while the source stays the same.

        It loads the twin again if the facts differ, and around scratch code, which may change anything in it.
        """
        held, is_scratch = self._twin, request["op"] == "scratch"
        known = self._follower.known(held, log) if held and held.source == twin.source else 0
        is_loaded = known and held and held.id == twin.id and not is_scratch and not self._after_scratch
        message = {**request, "entries": [entry.to_json() for entry in log[known:]]}
        if not is_loaded:
            message["draws"] = list(twin.draws.since(0).items())
        try:
            reply = self._follower.call(None if is_loaded else twin, message, seconds, keep_process=known > 0)
        except StateLostError:
            return self._ask(twin, log, request, seconds)
        self._after_scratch = is_scratch
        self._hold(twin, log)
        return reply

    def _hold(self, twin: Twin, log: Log) -> None:
        self._twin = twin
        if log:
            self._follower.holds(twin, log)


def _change(row: Sequence[Any]) -> Change:
    kind, entry, name, value, cells, box = row
    if kind not in get_args(Kind.__value__):
        raise ValueError("the twin tampered with the worker's reply")
    if box is not None:
        y, x, h, w = map(int, box)
        box = y, x, h, w
    return Change(kind, int(entry), str(name)[:100], value, int(cells), box)
