"""What runs inside each of a sweep's processes."""

import json
import os
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TextIO

from twin.errors import BadInputError, StopRunError
from twin.evals.playing import Listener, play, play_on
from twin.evals.sweeps.experiment import edition_of
from twin.graph import runs
from twin.graph.context import Context
from twin.graph.run import Run
from twin.journal.storage import RunBusyError

GRACE_SECONDS = 3  # for an action in flight to be answered and stored
SHOWN = ("level", "levels", "actions", "dollars")


class SweepEnded(BaseException):
    """Raised between steps, where no action is in doubt."""


def main() -> None:
    # A game may read or print, so the conversation moves off the standard streams.
    source, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    orders: SimpleQueue[str] = SimpleQueue()
    ended = threading.Event()
    threading.Thread(target=_listen, args=[source, orders, ended], daemon=True).start()

    def report(event: dict[str, Any]) -> None:
        if ended.is_set():
            raise SweepEnded
        print(json.dumps({name: event[name] for name in SHOWN}), file=replies, flush=True)

    with suppress(SweepEnded, BrokenPipeError), replies:
        for line in iter(orders.get, ""):
            print(json.dumps({"fault": play_order(**json.loads(line), on_progress=report)}), file=replies, flush=True)


def _listen(source: TextIO, orders: SimpleQueue[str], ended: threading.Event) -> None:
    """The input closes however the sweep ends, even by SIGKILL."""
    for line in source:
        orders.put(line)
    ended.set()
    orders.put("")
    time.sleep(GRACE_SECONDS)
    if hasattr(os, "killpg"):
        os.killpg(0, signal.SIGKILL)  # its own group: this process, and whatever a game started
    os._exit(1)


def play_order(game: str, settings: dict[str, Any], edition: dict[str, str], on_progress: Listener) -> str:
    """Why the game could not be played, or nothing."""
    try:
        context = Context(**settings)  # here a None lifts a limit, which `twin.resume` would keep
        if edition_of(context) != edition:
            return "Twin or its prompts changed while the sweep was playing, and a sweep does not mix them"
        if runs.exists(Path(settings["out"]), None):
            with _resumed(context) as run:
                play_on(run, on_progress)
        else:
            play(game, on_progress=on_progress, **settings)
    except (BadInputError, StopRunError) as error:
        return str(error)
    except Exception as error:
        return f"{type(error).__name__}: {error}"[:500]
    return ""


def _resumed(context: Context) -> Run:
    """A process of a sweep that was killed holds its run for a little longer."""
    assert context.out
    run, deadline = runs.find(context.out, context.journal_url), time.monotonic() + 3 * GRACE_SECONDS
    while time.monotonic() < deadline:
        with suppress(RunBusyError):
            run.resume(context)
            return run
        time.sleep(0.2)
    run.resume(context)
    return run


if __name__ == "__main__":
    main()
