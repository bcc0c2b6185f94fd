"""The conversation with an author, and what it has cost."""

from collections import Counter, defaultdict

from twin.journal.entries import Brief, Call, Claim, Entry, Message, Notes, Reply, Resumption, ToolResult, Trim
from twin.journal.playthrough import Playthrough


class Conversation:
    def __init__(self, playthrough: Playthrough) -> None:
        self.messages: list[Message] = []  # those that a model's context still holds
        self.just_trimmed = False  # no reply has come since, so no server has counted what is left
        self.brief: Brief | None = None  # the latest
        self.briefs_per_level: Counter[int] = Counter()
        self.notes = ""
        self.turns = self.turns_since_action = 0
        self.usage: dict[tuple[str, int], Counter[str]] = defaultdict(Counter)  # by wall and level
        self.spent: Counter[str] = Counter()
        self._playthrough = playthrough

    @property
    def unanswered(self) -> list[Call]:
        """The calls of the latest reply that have no result yet, as after a crash."""
        answered = set()
        for message in reversed(self.messages):
            if isinstance(message, Reply):
                return [call for call in message.calls if call["id"] not in answered]
            if isinstance(message, ToolResult):
                answered.add(message.id)
        return []

    def apply(self, entry: Entry) -> None:
        level = self._playthrough.log[-1].level
        match entry:
            case Brief():
                if entry.fresh:
                    self.messages = []
                self.messages.append(entry)
                self.brief = entry
                self.briefs_per_level[level] += 1
            case Reply():
                self.messages.append(entry)
                self.turns += 1
                self.turns_since_action += 1
                self.usage[entry.wall, level].update(entry.usage)
                self.spent.update(entry.usage)
                self.just_trimmed = False
            case ToolResult():
                self.messages.append(entry)
            case Trim():
                self.messages[: entry.dropped] = [entry]
                self.just_trimmed = True
            case Notes():
                self.notes = entry.text
            case Claim() | Resumption():
                self.turns_since_action = 0
