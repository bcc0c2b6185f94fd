"""The conversation with an author, and what it has cost."""

from collections import Counter, defaultdict

from twin.changes import Change
from twin.journal.entries import (
    Answer,
    Brief,
    Call,
    Charge,
    Claim,
    Entry,
    Hint,
    Message,
    Notes,
    Reply,
    Resumption,
    ToolResult,
    Trim,
    TwinChange,
)
from twin.journal.playthrough import Playthrough


class Conversation:
    def __init__(self, playthrough: Playthrough) -> None:
        self.messages: list[Message] = []  # those that a model's context still holds
        self.just_trimmed = False  # no reply has come since, so no server has counted what is left
        self.brief: Brief | None = None  # the latest
        self.briefs_per_level: Counter[int] = Counter()
        self.situations: set[tuple[int, str]] = set()  # those that have had a brief, by level
        self.notes = ""
        self.unread_hints: list[str] = []  # the next brief tells them
        self.helped = False
        self.model: str | None = None  # the one that last answered, by its own account
        self.surprises: set[int] = set()  # the entries since the last brief that were not as predicted
        self.untold_changes: list[Change] = []
        self._told: set[str] = set()  # an edit finds the same facts again, and they are told only once
        self.turns = self.turns_since_action = 0
        self.usage: dict[tuple[str, int], Counter[str]] = defaultdict(Counter)  # by wall and level
        self.spent: Counter[str] = Counter()
        self._playthrough = playthrough
        self._reserve: Charge | None = None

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
        match entry:
            case Brief():
                if entry.fresh:
                    self.messages = []
                self.messages.append(entry)
                self.brief, self.unread_hints, self.surprises, self.untold_changes = entry, [], set(), []
                self.situations.add((self._playthrough.log[-1].level, entry.situation))
                self.briefs_per_level[self._playthrough.log[-1].level] += 1
            case Reply():
                self.messages.append(entry)
                self.turns += 1
                self.turns_since_action += 1
                self.just_trimmed = False
                metadata = (entry.message or {}).get("data", {}).get("response_metadata", {})
                self.model = metadata.get("model_name") or self.model
                self._spend(entry.wall, entry.usage, replaces_reserve=entry.message is not None)
            case Charge():
                self._spend(entry.wall, entry.usage, replaces_reserve=not entry.reserve)
                self._reserve = entry if entry.reserve else None
            case Hint():
                self.unread_hints.append(entry.text)
                self.helped = True
            case ToolResult():
                self.messages.append(entry)
            case Trim():
                self.messages[: entry.dropped] = [entry]
                self.just_trimmed = True
            case Answer() if not self._playthrough.as_predicted:
                self.surprises.add(len(self._playthrough.log) - 1)
            case TwinChange():
                news = [row for row in entry.changes or () if repr(row) not in self._told]
                self._told.update(map(repr, news))
                self.untold_changes += map(Change._make, news)
            case Notes():
                self.notes = entry.text
            case Claim() | Resumption():
                self.turns_since_action = 0

    def _spend(self, wall: str, usage: dict[str, float], replaces_reserve: bool) -> None:
        """A reserve that nothing replaces, as after a kill, stands."""
        level, reserve, self._reserve = self._playthrough.log[-1].level, self._reserve, None
        if reserve and replaces_reserve:
            self.usage[reserve.wall, level].subtract(reserve.usage)
            self.spent.subtract(reserve.usage)
        self.usage[wall, level].update(usage)
        self.spent.update(usage)
