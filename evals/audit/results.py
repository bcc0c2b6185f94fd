"""Holds a saved result to the journal. A crash can leave it behind the journal, but never ahead of it or beside it."""

from typing import Any

from twin.journal.history import History
from twin.journal.result import result_of

NOT_FROM_JOURNAL = ("format", "run", "status", "reason")  # a folder can move, and a full disk can refuse the stop


class SavedResult:
    """It must be what the journal gave at some entry that has the same head."""

    def __init__(self, name: str, fields: dict[str, Any], other_statuses: tuple[str, ...] = ()) -> None:
        self.name, self.fields = name, fields
        self._differences: list[str] | None = None
        self._statuses = {"waiting", "error", *other_statuses}

    def compare(self, history: History) -> None:
        if self.fields.get("head") != history.playthrough.head:
            return
        true = result_of(history).model_dump(mode="json")
        if self.fields.get("format") == 1 and true["predicted_exactly"] is not None:  # it counted repeats too
            true["predicted_exactly"] = history.foresight.exact_actions / true["actions"]
        self._statuses.add(true["status"])
        differences = [
            f"{name} is {self.fields[name]!r:.40}, not {true[name]!r:.40}"
            for name in true
            if name in self.fields and name not in NOT_FROM_JOURNAL and self.fields[name] != true[name]
        ]
        if self._differences is None or len(differences) <= len(self._differences):
            self._differences = differences

    def findings(self) -> list[str]:
        if not self.fields:
            return [f"{self.name} is not a result"]
        if self._differences is None:
            return [f"{self.name} ends on a log of {self.fields.get('actions')!r:.20} actions that the journal lacks"]
        found = [f"{self.name}: {difference}" for difference in self._differences]
        if (status := str(self.fields.get("status"))) not in self._statuses:
            found.append(f"{self.name}: the run did not stop as {status!r:.20}")
        return found
