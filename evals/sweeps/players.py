"""The interface of whatever plays a sweep's games: processes here, or servers."""

from typing import Any, Protocol

from twin.evals.playing import Listener
from twin.evals.sweeps.jobs import Job


class PlayerLostError(Exception):
    """The process that played has gone. Another can go on from the journal."""


class Players(Protocol):
    """Called from several threads, each with one job at a time."""

    def play(self, job: Job, settings: dict[str, Any], on_progress: Listener) -> None:
        """Starts or resumes the job's run, and leaves its journal in the job's folder."""

    def catch_up(self, job: Job) -> bool:
        """Fetches whatever was played elsewhere before an interruption. False if there was nowhere to look."""

    def close(self) -> None:
        """Stops all play, and makes every call of `play` return."""
