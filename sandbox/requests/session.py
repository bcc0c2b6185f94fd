"""What a worker's child holds between requests: one twin, and what it has printed."""

import io
from typing import Any

from twin.contract import Simulator
from twin.facts import facts

MAX_OUTPUT = 6000

type Message = dict[str, Any]


class TimeLimit(BaseException):
    """Not an Exception, so that a twin's own handlers do not swallow it."""


class Output(io.StringIO):
    """Keeps the start of what is printed, however much that is."""

    dropped = 0

    def write(self, text: str) -> int:
        room = max(MAX_OUTPUT - self.tell(), 0)
        self.dropped += max(len(text) - room, 0)
        super().write(text[:room])
        return len(text)


class Session:
    twin: Simulator

    def __init__(self) -> None:
        self.output = Output()

    def load(self, source: str, stored_facts: Message) -> None:
        facts.load(stored_facts)
        self.twin = Simulator(source)

    def printed(self) -> str:
        cut = f"\n[{self.output.dropped:,} more characters cut]\n" if self.output.dropped else ""
        return self.output.getvalue() + cut


session = Session()
