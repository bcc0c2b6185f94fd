"""What every player may touch, with or without a twin: the journal's views and a sandbox. The game is not here."""

from typing import Protocol

from twin.authors.settings import BenchSettings
from twin.journal.history import History
from twin.log import Log
from twin.sandbox.base import Sandbox
from twin.sandbox.lab import Lab


class Desk:
    def __init__(self, history: History, sandbox: Sandbox, settings: BenchSettings) -> None:
        self.history, self.settings, self.lab = history, settings, Lab(sandbox)

    @property
    def log(self) -> Log:
        return self.history.log


class Author[D: Desk](Protocol):
    plans_for_itself: bool
    """Such an author reads the log and searches its own twin, so the harness neither briefs it nor searches for it."""

    def turn(self, desk: D, /) -> None:
        """One step of work at a wall: for a model, one reply and its tool calls."""
