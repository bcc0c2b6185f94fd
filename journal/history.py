"""A journal with the views that are folded from it, kept in step one entry at a time."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

from twin.errors import BadInputError
from twin.journal.agenda import Agenda
from twin.journal.conversation import Conversation
from twin.journal.entries import KINDS, Answer, Entry, Opening, Reply, from_json, to_json
from twin.journal.foresight import Foresight
from twin.journal.old_frames import pages_of
from twin.journal.playthrough import Playthrough
from twin.journal.spare import SpareRoom
from twin.journal.standing import Standing
from twin.journal.storage import Journal, JournalError, Row, row_after
from twin.journal.twins import Twins, Version
from twin.journal.watch_list import WatchList
from twin.log import Transition
from twin.version import Twin


class History:
    def __init__(self, journal: Journal) -> None:
        self.journal, self.spare = journal, SpareRoom(journal.folder)
        self._unwritten: list[Row] | None = None
        self._begin()

    def _begin(self) -> None:
        self.last: Row | None = None
        self.standing = Standing()
        self.playthrough = Playthrough(pages_of(self.journal))
        self.twins = Twins(self.playthrough)
        self.conversation = Conversation(self.playthrough)
        self.agenda = Agenda(self.playthrough)
        self.watch_list = WatchList(self.playthrough, self.agenda)
        self.foresight = Foresight(self.playthrough, self.watch_list)
        self._out_of_step = False  # an interruption left the views with more or less than the journal holds

    @classmethod
    def read(cls, folder: Path | str, journal_url: str | None = None) -> Self:
        """A run as it stands, for reading only."""
        with closing(Journal.of_run(Path(folder).resolve(), journal_url)) as journal:
            history = cls(journal)
            history.sync()
        return history

    @property
    def log(self) -> list[Transition]:
        return self.playthrough.log

    @property
    def twin(self) -> Twin:
        return self.twins.current

    @property
    def versions(self) -> list[Version]:
        return self.twins.versions

    @property
    def opening(self) -> Opening:
        return self.standing.opening

    @property
    def player(self) -> str:
        """`twin`, or the baseline that plays in its place."""
        return str(self.opening.settings.get("player", "twin"))

    @property
    def seq(self) -> int:
        return self.last.seq if self.last else -1

    def sync(self) -> None:
        """Reads what has been written since."""
        if self._out_of_step:
            self._begin()
        for row in self.journal.read(self.seq + 1):
            if not row.follows(self.last):
                name = self.journal.folder.name
                raise BadInputError(f"the journal of run {name} was altered at entry {row.seq}: run `twin audit`")
            self.apply(row)

    def apply(self, row: Row) -> Entry:
        body = row.body
        entry, self._out_of_step = from_json(row.kind, body), True
        self.standing.apply(entry, body["time"])
        self.playthrough.apply(entry, row)
        for view in (self.twins, self.foresight, self.conversation, self.agenda, self.watch_list):
            view.apply(entry)
        self.last, self._out_of_step = row, False
        return entry

    def record(self, entry: Entry) -> None:
        """The entry is durable on return, unless this is inside `atomic`."""
        if self._out_of_step:
            self.sync()
        row = row_after(self.last, KINDS[type(entry)], to_json(entry))
        if self._unwritten is not None:
            self._unwritten.append(row)
        else:
            try:
                self.journal.append(row)
            except JournalError:
                if isinstance(entry, Answer | Reply):  # neither can be had again for nothing
                    self.spare.keep(row)
                raise
        self.apply(row)

    @contextmanager
    def atomic(self) -> Iterator[None]:
        """What is recorded inside counts at once, but reaches the journal at the end, whole or not at all."""
        rows = self._unwritten = []
        try:
            yield
            if rows:
                self.journal.append(*rows)
        except BaseException:
            self._out_of_step = self._out_of_step or bool(rows)
            raise
        finally:
            self._unwritten = None

    def restore_spare(self) -> None:
        """Writes the entry that the journal once refused. Only for the holder of the lock."""
        if self.last and (kept := self.spare.row_after(self.last)):
            self.journal.append(kept)
            self.apply(kept)
