"""Holds the files beside a journal to it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from twin.errors import BadInputError
from twin.evals.audit.results import SavedResult
from twin.files import facts_bytes, source_bytes
from twin.journal.copies import FACTS_FILE, FORMAT_1_NAMES, RESULT_FILE, SOURCE_FILE
from twin.journal.entries import Entry, TwinChange
from twin.journal.history import History
from twin.version import Twin

FORMAT_1_HEAD, FORMAT_2_HEAD = b'{"format":1,"facts"', b'{"format":2,"facts"'  # of a facts file


class Copies:
    """result.json, the twin files, and any copy of the result that is kept elsewhere."""

    def __init__(self, folder: Path, elsewhere: Sequence[SavedResult]) -> None:
        # Read before the journal is, so that they cannot overtake it while the run plays on.
        self._folder, self._versions = folder, sorted((folder / "twins").glob("v*"))
        self.result = _json_object(_read(folder / RESULT_FILE))
        self._twin_files = {name: _read(folder / name) for name in (SOURCE_FILE, FACTS_FILE, *FORMAT_1_NAMES)}
        self._latest_match = dict.fromkeys(self._twin_files, 0)  # as a count of versions
        self._results = list(elsewhere)
        if self.result is not None:
            self._results.append(SavedResult(RESULT_FILE, self.result))

    def compare(self, history: History, entry: Entry) -> None:
        if isinstance(entry, TwinChange):
            for name, content in self._twin_files.items():
                written = facts_bytes if name.endswith(".json") else source_bytes
                if content is not None and content.replace(FORMAT_1_HEAD, FORMAT_2_HEAD, 1) == written(history.twin):
                    self._latest_match[name] = len(history.versions)
        for result in self._results:
            result.compare(history)

    def findings(self, history: History) -> list[str]:
        found, since = [finding for result in self._results for finding in result.findings()], 1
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
