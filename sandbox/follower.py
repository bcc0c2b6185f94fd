"""A worker that holds one twin and follows the log, so that each request carries only what is new."""

import zlib

from twin.log import Log, Transition
from twin.sandbox.base import Message, Sandbox, StateLostError, TwinDiedError, Worker
from twin.script import rows_of, script_of
from twin.version import Twin

SECONDS_PER_STEP = 0.01
GRACE_SECONDS = 3  # between interrupting a twin and killing it
MALFORMED = (AttributeError, IndexError, KeyError, TypeError, ValueError, zlib.error)  # reading a forged reply


class TwinFaultError(Exception):
    """The twin gave no answer. The message is for its author."""


class Follower:
    def __init__(self, sandbox: Sandbox, rewinds: bool = False) -> None:
        """With `rewinds`, the worker can take the script again from an earlier entry, when draws are revised."""
        self._sandbox, self._rewinds = sandbox, rewinds
        self._worker: Worker | None = None
        self._held: tuple[Twin, int, Transition] | None = None

    def known(self, twin: Twin, log: Log) -> int:
        """How many entries of this log the worker has been through with this twin."""
        if self._held is None:
            return 0
        held, count, last = self._held
        if held.id_without_draws != twin.id_without_draws or count > len(log) or log[count - 1] is not last:
            return 0
        revised = held.draws.first_difference(twin.draws)
        if revised is None or revised >= count:
            return count
        return revised if self._rewinds else 0

    def follow(self, twin: Twin, log: Log, request: Message, seconds: float) -> tuple[int, Message]:
        """The entry from which the script was sent, and the reply."""
        start = self.known(twin, log)
        request = {**request, "start": start, "script": rows_of(script_of(log, start, twin.draws.since(start)))}
        try:
            reply = self.call(None if start else twin, request, seconds + SECONDS_PER_STEP * (len(log) - start))
        except StateLostError:
            return self.follow(twin, log, request, seconds)
        self.holds(twin, log)
        return start, reply

    def holds(self, twin: Twin, log: Log) -> None:
        """Notes that the worker now has this twin, and has been through this log."""
        self._held = twin, len(log), log[-1]

    def call(self, twin: Twin | None, request: Message, seconds: float, keep_process: bool = False) -> Message:
        """With a twin, loads it: in a new process, unless `keep_process`."""
        self.forget()
        worker = self._worker = self._worker or self._sandbox.worker()
        if twin:
            request = {**request, "twin": {"source": twin.source, "facts": twin.facts}}
        try:
            fresh = twin is not None and not keep_process
            reply = worker.call({**request, "patience": seconds}, seconds=seconds + GRACE_SECONDS, fresh=fresh)
        except TwinDiedError as death:
            raise TwinFaultError(str(death)) from None
        if "error" in reply:
            raise TwinFaultError(str(reply["error"])[:2000])
        return reply

    def forget(self) -> None:
        self._held = None

    def close(self) -> None:
        """Ends the worker and any call in flight. The next call starts another."""
        worker, self._worker, self._held = self._worker, None, None
        if worker:
            worker.close()
