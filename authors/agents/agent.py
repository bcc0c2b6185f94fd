"""One running agent, whoever makes it: what it can be told, and the events that come back."""

import shutil
import subprocess
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from collections import deque
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, ClassVar, Literal

from langchain_core.messages.ai import UsageMetadata

from twin.authors.chat.settings import ChatSettings
from twin.authors.role import Report
from twin.journal.entries import Call

START_SECONDS = 120
USAGE_SECONDS = 5  # how long a call waits for the end of its reply, which brings the usage


@dataclass(frozen=True)
class Used:
    """One request has ended. With no report, its usage must be estimated."""

    report: UsageMetadata | None


@dataclass(frozen=True)
class Called:
    """The agent waits for this call's result."""

    call: Call


@dataclass(frozen=True)
class Said:
    """The agent has ended its turn, and waits for a message."""

    text: str


@dataclass(frozen=True)
class Failed:
    """`died` leaves a request in doubt. The other kinds are the service's refusals, which cost nothing."""

    kind: Literal["died", "unavailable", "limit", "overflow", "login", "rejected"]
    reason: str


type Event = Used | Called | Said | Failed


class Agent(ABC):
    """A subclass reads its SDK on another thread, and puts what it hears in `events`."""

    name: ClassVar[str]
    login_advice: ClassVar[str]

    def __init__(self, settings: ChatSettings) -> None:
        self.settings = settings
        self.model = settings.model  # once started, the one that really answers
        self.folder = Path(tempfile.mkdtemp(prefix="twin-agent-"))  # not in the run's, whose name may be the game's
        self.events: SimpleQueue[Event] = SimpleQueue()
        self.replying = False  # a reply has begun, and its usage is still to come
        self.heard_at = time.monotonic()
        self._ready: deque[Event] = deque()
        self._closing = ExitStack()
        self._closing.callback(shutil.rmtree, self.folder, ignore_errors=True)

    @abstractmethod
    def start(self, manual: str, tools: list[dict[str, Any]]) -> None:
        """Sends no request, so it costs nothing."""

    @abstractmethod
    def say(self, message: Report) -> None:
        """Begins a turn."""

    @abstractmethod
    def answer(self, call: Call, result: Report) -> None:
        """The turn goes on from the result."""

    def next_event(self, seconds: float) -> Event | None:
        """None if nothing came in that time. A request's usage comes before its call, whichever was heard first."""
        if self._ready:
            return self._ready.popleft()
        try:
            event = self.events.get(timeout=seconds)
        except Empty:
            return None
        if isinstance(event, Called):
            with suppress(Empty):
                while self.replying or not self.events.empty():
                    later = self.events.get(timeout=USAGE_SECONDS)
                    if isinstance(later, Used):
                        self._ready.appendleft(event)
                        return later
                    self._ready.append(later)
        return event

    def close(self) -> None:
        self._closing.close()

    def _end_with_twin(self, pid: int) -> None:
        """The process is killed on `close`, before the SDK is asked to let go of it, or when Twin dies."""
        command = [sys.executable, "-P", str(Path(__file__).with_name("reaper.py")), str(pid), str(self.folder)]
        self._closing.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True))


def usage_report(read: int, made: int, cached: int, written: int, reasoning: int) -> UsageMetadata:
    """`read` includes the tokens that came from the cache and those written to it, and `made` the reasoning."""
    return UsageMetadata(
        input_tokens=read,
        output_tokens=made,
        total_tokens=read + made,
        input_token_details={"cache_read": cached, "cache_creation": written},
        output_token_details={"reasoning": reasoning},
    )
