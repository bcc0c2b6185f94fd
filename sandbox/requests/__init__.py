"""What a worker's child can be asked. This runs inside the sandbox, and holds one twin for as long as it lives."""

import signal
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout

from twin.contract import TWIN_FAULTS, explain
from twin.sandbox.requests import predicting, searching, studying
from twin.sandbox.requests.session import Message, Output, TimeLimit, session

OPERATIONS: dict[str, Callable[[Message], Message]] = {
    work.__name__: work for kind in (predicting, searching, studying) for work in kind.OPERATIONS
}


def handle(request: Message) -> Message:
    """Answers one request. A fault of the twin's comes back as `error`."""

    def interrupt(*_: object) -> None:
        raise TimeLimit(f"still running after {request['patience']:.0f} s: too slow, or an endless loop")

    # The supervisor would kill a loop too, but only this way does the author learn which line it was in.
    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, request.get("patience", 0))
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


def _load(request: Message) -> None:
    try:
        session.load(request["twin"]["source"], request["twin"]["facts"])
    except TWIN_FAULTS as error:
        if request["op"] != "scratch":  # scratch code is most needed when the twin is broken
            raise
        if request["twin"]["source"]:
            print(f"The twin did not load: {explain(error)}")
