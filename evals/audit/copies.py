"""Holds the files beside a journal to it."""

import json
from pathlib import Path
from typing import Any

from twin.errors import BadInputError
from twin.files import facts_bytes, source_bytes
from twin.journal.copies import FACTS_FILE, FORMAT_1_NAMES, RESULT_FILE, SOURCE_FILE
from twin.journal.entries import Entry, TwinChange
from twin.journal.history import History
from twin.journal.result import result_of
from twin.version import Twin

FORMAT_1_HEAD, FORMAT_2_HEAD = b'{"format":1,"facts"', b'{"format":2,"facts"'  # of a facts file
NOT_FROM_JOURNAL = ("format", "run", "status", "reason")  # a folder can move, and a full disk can refuse the stop


class Copies:
    """result.json and the twin files. A crash can leave them behind the journal, but never ahead of it or beside it."""

    def __init__(self, folder: Path) -> None:
        # Read before the journal is, so that they cannot overtake it while the run plays on.
        self._folder, self._versions = folder, sorted((folder / "twins").glob("v*"))
        self.result = _json_object(_read(folder / RESULT_FILE))
        self._twin_files = {name: _read(folder / name) for name in (SOURCE_FILE, FACTS_FILE, *FORMAT_1_NAMES)}
        self._latest_match = dict.fromkeys(self._twin_files, 0)  # as a count of versions
        self._differences: list[str] | None = None
        self._statuses: set[Any] = {"waiting", "error"}

    def compare(self, history: History, entry: Entry) -> None:
        if isinstance(entry, TwinChange):
            for name, content in self._twin_files.items():
                written = facts_bytes if name.endswith(".json") else source_bytes
                if content is not None and content.replace(FORMAT_1_HEAD, FORMAT_2_HEAD, 1) == written(history.twin):
                    self._latest_match[name] = len(history.versions)
        if self.result and self.result.get("head") == history.playthrough.head:
            true = result_of(history).model_dump(mode="json")
            if self.result.get("format") == 1 and true["predicted_exactly"] is not None:  # it counted repeats too
                true["predicted_exactly"] = history.foresight.exact_actions / true["actions"]
            self._statuses.add(true["status"])
            names = [name for name in true if name in self.result and name not in NOT_FROM_JOURNAL]
            differences = [
                f"{name} is {self.result[name]!r:.40}, not {true[name]!r:.40}"
                for name in names
                if self.result[name] != true[name]
            ]
            if self._differences is None or len(differences) <= len(self._differences):
                self._differences = differences

    def findings(self, history: History) -> list[str]:
        found, since = self._result_findings(), 1
        if self.result and not found:
            since = self.result.get("twin_versions", 1)
        has_old_names = history.opening.format == 1 and not self._twin_files[SOURCE_FILE]
        for name, content in self._twin_files.items():
            if (
                (has_old_names or name not in FORMAT_1_NAMES)
                and content is not None
                and self._latest_match[name] < since
            ):
                found.append(f"{name} is not the journal's twin")
        sources = {f"v{number:04}": version.source for number, version in enumerate(history.versions)}
        for path in self._versions:
            name = f"twins/{path.name}"
            if path.stem not in sources or _read(path) != source_bytes(Twin(sources[path.stem])):
                found.append(f"{name!r:.60} is not the journal's twin")
        return found

    def _result_findings(self) -> list[str]:
        if self.result is None:
            return []
        if not self.result:
            return ["result.json is not a result"]
        if self._differences is None:
            return [f"result.json ends on a log of {self.result.get('actions')!r:.20} actions that the journal lacks"]
        found = [f"result.json: {difference}" for difference in self._differences]
        if (status := str(self.result.get("status"))) not in self._statuses:
            found.append(f"result.json: the run did not stop as {status!r:.20}")
        return found


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.is_file() else None
    except OSError as error:
        raise BadInputError(f"cannot read {path}: {error.strerror}") from None


def _json_object(content: bytes | None) -> dict[str, Any] | None:
    try:
        return None if content is None else dict(json.loads(content))
    except (RecursionError, TypeError, ValueError):
        return {}
