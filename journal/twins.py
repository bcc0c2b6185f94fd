"""The twin's versions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from twin.changes import Change
from twin.draws import Draw, Draws, revise
from twin.journal.entries import Answer, Drawn, Entry, Json, TwinChange
from twin.journal.playthrough import Playthrough
from twin.version import IDENTITY, Twin

MAX_CHANGES = 100  # a brief tells only the latest


@dataclass(frozen=True)
class Version:
    id: str  # with the draws that it came to have
    source: str
    at: int  # actions taken when it was written
    by: str  # an author's name, or start, person or facts
    why: str


class Twins:
    def __init__(self, playthrough: Playthrough) -> None:
        self.versions: list[Version] = []
        self.written_by = ""  # who wrote the current source
        self.handed_in: str | None = None  # the id of the first twin that came from outside the run
        self.sizes_per_level: list[tuple[int, int]] = []
        self._playthrough = playthrough
        self._first_with: dict[str, int] = {}  # each source, and the first version that had it
        self._facts: Json = {}
        self._draws: list[Draw] = []
        self._without_draws: Twin | None = None
        self._current: Twin | None = None

    @property
    def current(self) -> Twin:
        if self._current is None:
            self._without_draws = self._without_draws or Twin(self.versions[-1].source, dict(self._facts))
            self._current = self._without_draws.with_draws(Draws(tuple(self._draws)))
        return self._current

    @property
    def size(self) -> tuple[int, int]:
        """Bytes of source, and the number of facts."""
        return len(self.versions[-1].source.encode(errors="replace")), len(self._facts)

    def change_to(self, twin: Twin, by: str, why: str, changes: Sequence[Change] = ()) -> TwinChange | Drawn:
        draws: list[Any] | None = None
        if (start := twin.draws.first_difference(self.current.draws if self.versions else Draws())) is not None:
            draws = [start, list(twin.draws.since(start).items())]
            if self.versions and twin.id_without_draws == self.current.id_without_draws:
                return Drawn(twin.id, *draws)
        changes = [change for change in changes if change.kind != "drawn"]
        old, known = self._facts, self._first_with.get(twin.source)
        changed = {key: value for key, value in twin.facts.items() if key not in old or not _same(old[key], value)}
        dropped = sorted(old.keys() - twin.facts)
        source, told = twin.source if known is None else None, [list(change) for change in changes[-MAX_CHANGES:]]
        return TwinChange(twin.id, by, why, changed, dropped, source, known, told or None, draws)

    def apply(self, entry: Entry) -> None:
        log = self._playthrough.log
        if isinstance(entry, Answer) and log[-1].cleared and self.versions:
            self.sizes_per_level.append(self.size)
        elif isinstance(entry, Drawn):
            revise(self._draws, entry.start, entry.steps)
            self.versions[-1], self._current = replace(self.versions[-1], id=entry.id), None
        elif isinstance(entry, TwinChange):
            source = (entry.source or "") if entry.source_of is None else self.versions[entry.source_of].source
            self._first_with.setdefault(source, len(self.versions))
            self.versions.append(Version(entry.id, source, len(log) - 1, entry.by, entry.why))
            if entry.by != "facts":
                self.written_by = entry.by
            if entry.by in ("start", "person") and source != IDENTITY.source:
                self.handed_in = self.handed_in or entry.id
            if entry.draws:
                revise(self._draws, *entry.draws)
            self._facts.update(entry.set)
            for key in entry.drop:
                del self._facts[key]
            self._current = self._without_draws = None


def _same(stored: Any, value: Any) -> bool:
    """Equal as JSON, where a tuple is a list and True is not 1."""
    if isinstance(stored, list | tuple) and isinstance(value, list | tuple):
        return len(stored) == len(value) and all(map(_same, stored, value))
    return type(stored) is type(value) and bool(stored == value)
