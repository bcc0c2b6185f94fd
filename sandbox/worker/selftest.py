"""What a first child tries, to show that confinement holds before any twin code runs."""

import _socket
import os
from collections.abc import Callable

from twin.sandbox.base import Message


def find_leaks(request: Message) -> Message:
    attempts: dict[str, Callable[[], object]] = {
        "write files": lambda: os.open(os.devnull, os.O_WRONLY),
        "signal its supervisor": lambda: os.kill(os.getppid(), 0),
        "read files": lambda: os.open("/usr/bin/env", os.O_RDONLY),
        "use sockets": lambda: _socket.socket().bind(("127.0.0.1", 0)),
    }
    if request["no_files"]:
        attempts["see which files exist"] = lambda: os.stat(os.sep)  # noqa: PTH116
        attempts["open folders"] = lambda: os.open(os.sep, os.O_RDONLY)
    return {"leaks": [name for name, attempt in attempts.items() if _succeeds(attempt)]}


def _succeeds(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except OSError:
        return False
    return True
