"""Room set aside for one journal entry that cannot be had again: an online game's answer, or a paid reply."""

import json
import os
from contextlib import suppress
from pathlib import Path

from twin.journal.storage import JournalError, Row

FILENAME = "journal.spare"
SIZE = 2**20


class SpareRoom:
    """Writing over bytes that are already on disk works when the disk is full, or the database is out of reach."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILENAME

    def reserve(self) -> None:
        try:
            if not self._path.exists() or self._path.stat().st_size < SIZE:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                with self._path.open("ab") as file:
                    file.write(b"\n" * (SIZE - file.tell()))
        except OSError as error:
            raise JournalError("error", f"cannot write to {self._path.parent}: {error.strerror}") from None

    def keep(self, row: Row) -> None:
        with suppress(OSError), self._path.open("r+b") as file:  # the journal's own failure is the one to report
            file.write(json.dumps(row).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def row_after(self, last: Row) -> Row | None:
        """The entry that was kept, if the journal still ends where it belongs."""
        try:
            with self._path.open("rb") as file:
                kept = Row(*json.loads(file.readline()))
        except (FileNotFoundError, TypeError, ValueError):
            return None
        return kept if kept.seq == last.seq + 1 and kept.follows(last) else None

    def remove(self) -> None:
        with suppress(OSError):
            self._path.unlink()
