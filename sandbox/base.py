"""The interface that both sandboxes offer."""

from typing import Any, Protocol

type Message = dict[str, Any]


class TwinDiedError(Exception):
    """The code in the sandbox ran out of time or memory, exited, or broke the protocol. The message says which."""


class StateLostError(Exception):
    """The process that held earlier requests' state is gone. Start again with `fresh=True`."""


class Worker(Protocol):
    """A supervisor process, which runs no twin code, and at most one child of it, which runs `requests.handle`.

    Workers share no memory, so one that is never sent a frame cannot find it.
    """

    def call(self, request: Message, *, seconds: float, fresh: bool = False) -> Message:
        """One round trip, in JSON. With `fresh`, a new child answers; otherwise the child of the last call does.

        `seconds` limits the child's CPU time.
        """

    def close(self) -> None:
        """Ends the worker. From another thread, this makes a call in flight raise `TwinDiedError`."""


class Sandbox(Protocol):
    def worker(self) -> Worker:
        """Raises `StopRunError` if no confined worker can be had."""

    def close(self) -> None:
        """Ends every worker. A later `worker` call opens the sandbox again."""
