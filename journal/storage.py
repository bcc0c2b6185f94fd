"""The journal: a run's append-only, hash-chained entries, in SQLite or Postgres."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sql
from filelock import FileLock, Timeout
from sqlalchemy.exc import DBAPIError, IntegrityError

from twin.errors import BadInputError, StopRunError

FILENAME = "journal.sqlite"
PAGE = 500
IMMUTABLE = {"uri": "true", "immutable": "1"}

ENTRIES = sql.Table(
    "twin_journal",
    sql.MetaData(),
    sql.Column("run", sql.Text, primary_key=True),
    sql.Column("seq", sql.Integer, primary_key=True, autoincrement=False),  # so each place has one writer
    sql.Column("kind", sql.Text, nullable=False),
    sql.Column("body", sql.Text, nullable=False),
    sql.Column("hash", sql.Text, nullable=False),
)
# Credentials, such as a scorecard's cookies. They are outside the chain, so a journal can be shown without them.
SECRETS = sql.Table(
    "twin_secrets",
    ENTRIES.metadata,
    sql.Column("run", sql.Text, primary_key=True),
    sql.Column("body", sql.Text, nullable=False),
)
INSERT = ENTRIES.insert()
SELECT = (
    sql.select(ENTRIES.c.seq, ENTRIES.c.kind, ENTRIES.c.body, ENTRIES.c.hash)
    .where(ENTRIES.c.run == sql.bindparam("run"), ENTRIES.c.seq >= sql.bindparam("start"))
    .order_by(ENTRIES.c.seq)
    .limit(PAGE)
)


class RunBusyError(BadInputError):
    """Another process or thread is playing this run."""


class DamagedJournalError(BadInputError):
    """The file is not a whole journal."""


class JournalError(StopRunError):
    """The journal cannot be read or written, so nothing more may be done."""


class Row(NamedTuple):
    """An entry as it is stored."""

    seq: int
    kind: str
    text: str  # the body, as it was hashed
    hash: str

    @property
    def body(self) -> dict[str, Any]:
        body: dict[str, Any] = json.loads(self.text)
        return body

    def follows(self, last: "Row | None") -> bool:
        return self.hash == link(last.hash if last else "", self.kind, self.text)


def link(previous_hash: str, kind: str, text: str) -> str:
    return hashlib.sha256(f"{previous_hash}\n{kind}\n{text}".encode()).hexdigest()


def row_after(last: Row | None, kind: str, body: dict[str, Any]) -> Row:
    text = json.dumps({**body, "time": round(time.time(), 3)}, separators=(",", ":"))
    return Row(last.seq + 1 if last else 0, kind, text, link(last.hash if last else "", kind, text))


class Journal:
    """Lives in the run's folder; or, given a Postgres URL, under the folder's name in that database."""

    def __init__(self, folder: Path, url: str | None = None) -> None:
        self.folder, self.url = folder, url
        self._run = folder.name if url else ""  # a folder can be renamed
        self._holds = 0
        self._secrets: dict[str, Any] = {}
        self._file_lock = FileLock(folder / "journal.lock", thread_local=False)
        address = sql.URL.create("sqlite", database=str(folder / FILENAME))
        if url:
            address = sql.make_url(url).set(drivername="postgresql+psycopg")
        self._engine = sql.create_engine(address, poolclass=sql.NullPool, isolation_level="AUTOCOMMIT", **_options(url))
        self._connection: sql.Connection | None = None

    @classmethod
    def of_run(cls, folder: Path, url: str | None = None) -> "Journal":
        journal = cls(folder, url)
        if not journal.exists():
            journal.close()
            raise BadInputError(f"{folder.name if url else folder} is not a run: it has no journal")
        return journal

    def exists(self) -> bool:
        return (self.url or (self.folder / FILENAME).is_file()) and next(self.read(), None) is not None

    def read(self, start: int = 0) -> Iterator[Row]:
        while True:
            with self._database() as database:
                rows = database.execute(SELECT, {"run": self._run, "start": start}).all()
            yield from map(Row._make, rows)
            if len(rows) < PAGE:
                return
            start = rows[-1].seq + 1

    def append(self, *entries: Row) -> None:
        """All or none of the entries are durable on return. Raises if another writer took their place first."""
        rows = [{"run": self._run, "seq": e.seq, "kind": e.kind, "body": e.text, "hash": e.hash} for e in entries]
        with self._database() as database:
            if len(rows) == 1:
                database.execute(INSERT, rows[0])
                return
            database.exec_driver_sql("BEGIN")
            database.execute(INSERT, rows)
            database.exec_driver_sql("COMMIT")

    def secrets(self) -> dict[str, Any]:
        with self._database() as database:
            stored = database.scalar(sql.select(SECRETS.c.body).where(SECRETS.c.run == self._run))
        self._secrets = json.loads(stored or "{}")
        return dict(self._secrets)

    def keep_secrets(self, secrets: dict[str, Any]) -> None:
        if secrets != self._secrets:
            body = json.dumps(secrets)
            with self._database() as database:
                if not database.execute(SECRETS.update().where(SECRETS.c.run == self._run), {"body": body}).rowcount:
                    database.execute(SECRETS.insert(), {"run": self._run, "body": body})
            self._secrets = json.loads(body)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other processes out, and is freed if this one dies."""
        if not self._holds and not self._lock():
            raise RunBusyError(f"run {self.folder.name} is being played by another process")
        self._holds += 1
        try:
            yield
        finally:
            self._holds -= 1
            if not self._holds:
                self._unlock()

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.close()

    def _lock(self) -> bool:
        if self.url:
            with self._database() as database:
                return bool(database.scalar(sql.select(sql.func.pg_try_advisory_lock(_lock_number(self._run)))))
        try:
            self._file_lock.acquire(timeout=0)
        except Timeout:
            return False
        except OSError as error:
            raise JournalError("error", f"cannot write to {self.folder}: {error.strerror}") from None
        return True

    def _unlock(self) -> None:
        if not self.url:
            self._file_lock.release()
        elif self._connection is not None:
            with self._database() as database:
                database.execute(sql.select(sql.func.pg_advisory_unlock(_lock_number(self._run))))

    @contextmanager
    def _database(self) -> Iterator[sql.Connection]:
        try:
            self._connection = self._connection or self._connect()
            yield self._connection
        except DBAPIError as error:
            self.close()
            if isinstance(error, IntegrityError):
                raise RunBusyError(f"run {self.folder.name} was written to by another process") from None
            cause = str(error.orig).splitlines()[0]
            if getattr(error.orig, "sqlite_errorname", "") in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
                raise DamagedJournalError(f"{self.folder / FILENAME} is damaged: {cause}") from None
            raise JournalError("error", f"the journal of run {self.folder.name} failed: {cause}") from None
        except BaseException:
            self.close()  # which rolls back whatever was begun
            raise

    def _connect(self) -> sql.Connection:
        if not self.url and _is_read_only(self.folder):
            address = sql.URL.create("sqlite", database=(self.folder / FILENAME).absolute().as_uri(), query=IMMUTABLE)
            return sql.create_engine(address, poolclass=sql.NullPool, **_options(None)).connect()
        connection = self._engine.connect()
        if self.url:
            # Two workers that create the table at once would collide. Closing the lock's transaction frees it.
            connection.exec_driver_sql("BEGIN")
            connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_lock_number(""))))
        else:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            connection.exec_driver_sql("PRAGMA synchronous=FULL")
            connection.exec_driver_sql("PRAGMA secure_delete=ON")  # so that a cookie, once replaced, is gone
            connection.exec_driver_sql("BEGIN")
        for table in (ENTRIES, SECRETS):
            connection.execute(sql.schema.CreateTable(table, if_not_exists=True))
        connection.exec_driver_sql("COMMIT")
        return connection


def _is_read_only(folder: Path) -> bool:
    """SQLite makes files beside a journal even to read it, unless it is told that nobody is writing."""
    return not os.access(folder, os.W_OK) and not (folder / f"{FILENAME}-wal").exists()


def _options(url: str | None) -> dict[str, Any]:
    # Nodes run on whichever thread the graph picks, one at a time.
    return {"connect_args": {"connect_timeout": 10} if url else {"check_same_thread": False}}


def _lock_number(run: str) -> Any:
    return sql.literal(int.from_bytes(hashlib.sha256(f"twin {run}".encode()).digest()[:8], signed=True), sql.BigInteger)
