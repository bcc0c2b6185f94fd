"""The twin's versions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from twin.changes import Change
from twin.journal.entries import Answer, Entry, Json, TwinChange
from twin.journal.playthrough import Playthrough
from twin.version import IDENTITY, Twin

MAX_CHANGES = 100  # a brief tells only the latest


@dataclass(frozen=True)
class Version:
    id: str
    source: str
    at: int  # actions taken when it was written
    by: str  # an author's name, or start, person or facts
    why: str


class Twins:
    def __init__(self, playthrough: Playthrough) -> None:
        self.versions: list[Version] = []
        self.written_by = ""  # who wrote the current source
        self.sizes_per_level: list[tuple[int, int]] = []
        self._playthrough = playthrough
        self._first_with: dict[str, int] = {}  # each source, and the first version that had it
        self._facts: Json = {}
        self._current: Twin | None = None

    @property
    def current(self) -> Twin:
        self._current = self._current or Twin(self.versions[-1].source, dict(self._facts))
        return self._current

    @property
    def size(self) -> tuple[int, int]:
        """Bytes of source, and the number of facts."""
        return len(self.versions[-1].source.encode(errors="replace")), len(self._facts)

    @property
    def handed_in(self) -> str | None:
        """The id of the first twin that came from outside the run."""
        given = (version for version in self.versions if version.by in ("start", "person"))
        return next((version.id for version in given if version.source != IDENTITY.source), None)

    def change_to(self, twin: Twin, by: str, why: str, changes: Sequence[Change] = ()) -> TwinChange:
        old, known = self._facts, self._first_with.get(twin.source)
        changed = {key: value for key, value in twin.facts.items() if key not in old or not _same(old[key], value)}
        dropped = sorted(old.keys() - twin.facts)
        source, told = twin.source if known is None else None, [list(change) for change in changes[-MAX_CHANGES:]]
        return TwinChange(twin.id, by, why, changed, dropped, source, known, told or None)

    def apply(self, entry: Entry) -> None:
        log = self._playthrough.log
        if isinstance(entry, Answer) and log[-1].cleared and self.versions:
            self.sizes_per_level.append(self.size)
        elif isinstance(entry, TwinChange):
            source = (entry.source or "") if entry.source_of is None else self.versions[entry.source_of].source
            self._first_with.setdefault(source, len(self.versions))
            self.versions.append(Version(entry.id, source, len(log) - 1, entry.by, entry.why))
            if entry.by != "facts":
                self.written_by = entry.by
            self._facts.update(entry.set)
            for key in entry.drop:
                del self._facts[key]
            self._current = None


def _same(stored: Any, value: Any) -> bool:
    """Equal as JSON, where a tuple is a list and True is not 1."""
    if isinstance(stored, list | tuple) and isinstance(value, list | tuple):
        return len(stored) == len(value) and all(map(_same, stored, value))
    return type(stored) is type(value) and bool(stored == value)
