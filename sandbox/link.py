"""The host's side of a worker. A sandbox only has to supply a link to a running supervisor."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from threading import Lock

from twin.errors import StopRunError
from twin.sandbox import replies
from twin.sandbox.base import Message, StateLostError, TwinDiedError, Worker
from twin.sandbox.worker import protocol

ATTEMPTS = 3
GRACE_SECONDS = 60  # the supervisor enforces the time limit; this only notices a supervisor that hangs
LONGEST_WAIT = 1e6  # seconds; the system's timers overflow not far above
CLOSED = "The worker was closed."


class LinkLostError(Exception):
    """The supervisor is gone, or out of reach."""

    @classmethod
    def from_error_output(cls, error_output: str) -> "LinkLostError":
        return cls(error_output.strip().rpartition("\n")[2] or "the worker ended")


class RefusedError(Exception):
    """The supervisor cannot confine its children."""


class Link(ABC):
    """A supervisor's standard input and output."""

    @abstractmethod
    def send(self, data: bytes) -> None: ...

    @abstractmethod
    def read(self, seconds: float) -> bytes:
        """The next piece of output. Raises `LinkLostError` at its end, or after `seconds` of silence."""

    @abstractmethod
    def close(self) -> None:
        """Ends the supervisor, and wakes a thread that waits in `read`. May be called again."""

    def ask(self, data: bytes, seconds: float) -> tuple[bytes, bytes]:
        """Any failure, Ctrl-C included, closes the link, so that no later call can get this one's answer."""
        try:
            self.send(data)
            pieces = [self.read(min(seconds * protocol.WALL_CLOCK_FACTOR + GRACE_SECONDS, LONGEST_WAIT))]
            while not pieces[-1].endswith(b"\n"):
                pieces.append(self.read(GRACE_SECONDS))
        except BaseException:
            self.close()
            raise
        kind, _, body = b"".join(pieces).partition(b" ")
        return kind, body

    def boot(self, first_line: bytes) -> None:
        kind, body = self.ask(first_line, seconds=0)
        if kind != protocol.READY:
            self.close()
            raise RefusedError(json.loads(body) if kind == protocol.REFUSED else "the worker did not start")


class LinkedWorker:
    def __init__(self, connect: Callable[[], Link]) -> None:
        self._connect = connect
        self._link: Link | None = connect()
        self._call_lock = Lock()
        self.closed = False

    def call(self, request: Message, *, seconds: float, fresh: bool = False) -> Message:
        data = f"{seconds} {fresh:d}\n{json.dumps(request, separators=(',', ':'))}\n".encode()
        with self._call_lock:
            kind, body = self._ask(data, seconds, fresh)
            if kind == protocol.REPLY:
                try:
                    return replies.decode(body)
                except TwinDiedError:
                    self._drop_link()
                    raise
        if kind == protocol.DIED:
            raise TwinDiedError(json.loads(body))
        raise StateLostError("The process that held the twin's state is gone.")

    def close(self) -> None:
        self.closed = True
        self._drop_link()

    def _ask(self, data: bytes, seconds: float, fresh: bool) -> tuple[bytes, bytes]:
        for _ in range(ATTEMPTS):
            if self._link is None and fresh and not self.closed:
                self._link = self._connect()
            link = self._link
            if self.closed:
                self._drop_link()
                raise TwinDiedError(CLOSED)
            if link is None:
                return protocol.LOST, b""
            try:
                return link.ask(data, seconds)
            except LinkLostError as error:
                self._link, cause = None, error
        if self.closed:
            raise TwinDiedError(CLOSED)
        raise StopRunError("error", f"The sandbox's worker was lost {ATTEMPTS} times in one call: {cause}.")

    def _drop_link(self) -> None:
        link, self._link = self._link, None
        if link:
            link.close()


class LinkedSandbox(ABC):
    def __init__(self) -> None:
        self._workers: list[LinkedWorker] = []
        self._workers_lock = Lock()

    @abstractmethod
    def connect(self) -> Link:
        """A link to a new supervisor that is ready for calls. Raises `StopRunError` if there can be none."""

    def worker(self) -> Worker:
        worker = LinkedWorker(self.connect)
        with self._workers_lock:
            self._workers = [worker, *(other for other in self._workers if not other.closed)]
        return worker

    def close(self) -> None:
        with self._workers_lock:
            workers, self._workers = self._workers, []
        for worker in workers:
            worker.close()
