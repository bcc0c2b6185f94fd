"""The owner of a graph's runs between its nodes, so that their sandboxes and games need not be rebuilt each time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from twin.errors import BadInputError
from twin.graph import runs
from twin.graph.context import Context
from twin.graph.run import Run

IDLE_SECONDS, ONLINE_IDLE_SECONDS = 300, 6 * 3600  # an online run keeps its scorecard alive while it is open


class Keeper:
    """A run is lent to one node at a time. A node dispatched twice opens it anew, and the journal's lock refuses it."""

    def __init__(self, held: Run | None = None) -> None:
        """`held` is the graph's only run, which its caller opened, and will close."""
        self.held = held
        self._waiting: dict[Path, tuple[Run, threading.Timer]] = {}

    def take(self, folder: Path, context: Context) -> Run:
        """Refuses a run that is not the caller's, without disturbing it."""
        waiting, _ = self._waiting.get(folder, (None, None))
        if not waiting or context.may_open(waiting.history):
            run = self._withdraw(folder) or runs.find(folder, context.journal_url)
            if context.may_open(run.history):
                return run
            run.close()
        raise BadInputError(f"run {folder.name} is not yours")

    @contextmanager
    def lent(self, run: Run) -> Iterator[Run]:
        try:
            with run.locked():
                yield run
        finally:
            if run is not self.held:
                self._keep(run)

    def close(self, folder: Path | None = None) -> None:
        """Closes one waiting run, or all."""
        for each in [folder] if folder else list(self._waiting):
            if run := self._withdraw(each):
                run.close()

    def _keep(self, run: Run) -> None:
        self.close(run.folder)
        if run.history.standing.stop:
            run.close()
            return
        # A thread that waits at a breakpoint may never come back.
        expiry = threading.Timer(ONLINE_IDLE_SECONDS if run.settings.online else IDLE_SECONDS, self.close, [run.folder])
        expiry.daemon = True
        self._waiting[run.folder] = run, expiry
        expiry.start()

    def _withdraw(self, folder: Path) -> Run | None:
        run, expiry = self._waiting.pop(folder, (None, None))
        if expiry:
            expiry.cancel()
        return run
