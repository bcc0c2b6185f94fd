"""What a worker's child can be asked. This runs inside the sandbox, and holds one twin for as long as it lives."""

import signal
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout

from twin.contract import TWIN_FAULTS, explain
from twin.sandbox.requests import inspecting, predicting, searching, studying
from twin.sandbox.requests.session import Message, Output, TimeLimit, session
from twin.sandbox.worker.protocol import WALL_CLOCK_FACTOR

SHORTEST_ALARM = 0.01  # seconds

OPERATIONS: dict[str, Callable[[Message], Message]] = {
    work.__name__: work for kind in (inspecting, predicting, searching, studying) for work in kind.OPERATIONS
}


def handle(request: Message) -> Message:
    """Answers one request. A fault of the twin's comes back as `error`."""
    if "patience" in request:
        _interrupt_after(request["patience"])
    session.output = Output()
    try:
        with redirect_stdout(session.output), redirect_stderr(session.output):
            if "twin" in request:
                _load(request)
            return OPERATIONS[request["op"]](request)
    except BaseException as error:
        return {"error": explain(error)}
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _interrupt_after(seconds: float) -> None:
    """Raises `TimeLimit` in the running code once it has used this much CPU time, or waited far longer.

    The supervisor would kill a loop too, but only this way does the author learn which line it was in.
    """
    cpu_deadline, wall_deadline = time.process_time() + seconds, time.monotonic() + seconds * WALL_CLOCK_FACTOR

    def check(*_: object) -> None:
        left = min(cpu_deadline - time.process_time(), wall_deadline - time.monotonic())
        if left <= 0:
            raise TimeLimit(f"still running after {seconds:.0f} s: too slow, or an endless loop")
        signal.setitimer(signal.ITIMER_REAL, max(left, SHORTEST_ALARM))

    # Not a CPU timer: while one is set, Linux advances `process_time` only in whole ticks.
    signal.signal(signal.SIGALRM, check)
    signal.setitimer(signal.ITIMER_REAL, seconds)


def _load(request: Message) -> None:
    try:
        session.load(request["twin"]["source"], request["twin"]["facts"])
    except TWIN_FAULTS as error:
        if request["op"] != "scratch":  # scratch code is most needed when the twin is broken
            raise
        if request["twin"]["source"]:
            print(f"The twin did not load: {explain(error)}")
