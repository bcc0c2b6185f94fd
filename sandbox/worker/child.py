"""The only process that runs twin code.

It answers each `<serial> <free bytes> <free cores> <JSON>` line with `<serial> <JSON>`.
"""

import _thread
import json
import os
import traceback
from collections.abc import Callable
from typing import NoReturn

from twin.sandbox.base import Message
from twin.sandbox.worker import capacity
from twin.sandbox.worker.modules import SuppliedModules
from twin.sandbox.worker.protocol import MIB

type Handler = Callable[[Message], Message]

REQUESTS, REPLIES = 3, 4
OUT_OF_MEMORY, LEFT_THREAD, CRASHED = 101, 102, 103  # exit statuses


def run(
    confine: Callable[[], None], no_files: bool, handle: Handler, requests: int, replies: int, output: int
) -> NoReturn:
    status = CRASHED
    try:
        supervisor = os.getppid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        confine()
        _keep_only(requests, replies)
        if no_files:
            SuppliedModules(asks=REPLIES, answers=REQUESTS).install()
        if os.getppid() == supervisor:  # otherwise it died before the child was set to die with it
            status = _serve(handle)
    except MemoryError:
        status = OUT_OF_MEMORY
    except SystemExit:
        status = 0
    except BaseException as error:
        os.write(2, traceback.format_exception_only(error)[-1].encode(errors="replace"))
    finally:
        os._exit(status)


def _keep_only(requests: int, replies: int) -> None:
    """Pipes are made in this order on the lowest free descriptors, so neither move can overwrite the other."""
    os.dup2(requests, REQUESTS)
    os.dup2(replies, REPLIES)
    os.closerange(REPLIES + 1, 64)


def _serve(handle: Handler) -> int:
    with (
        os.fdopen(REQUESTS, "rb", 1 << 16, closefd=False) as requests,
        os.fdopen(REPLIES, "wb", closefd=False) as replies,
    ):
        for line in requests:
            serial, free_bytes, cores, request = line.split(b" ", 3)
            capacity.current = capacity.Capacity(int(free_bytes) / MIB, int(cores))
            reply = json.dumps(handle(json.loads(request)), separators=(",", ":"))
            if _thread._count():
                return LEFT_THREAD
            replies.write(b"%b %b\n" % (serial, reply.encode()))
            replies.flush()
    return 0
