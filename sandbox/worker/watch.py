"""One child, as the supervisor sees it: passes it requests and modules, and enforces its limits."""

import os
import select
import signal
import time
from contextlib import suppress
from typing import Protocol

from twin.sandbox.base import TwinDiedError
from twin.sandbox.worker import capacity, child
from twin.sandbox.worker.modules import ASK, Library
from twin.sandbox.worker.protocol import GARBLED, MIB, OUTPUT_LIMIT, REPLY_LIMIT, WALL_CLOCK_FACTOR

HOST = 0  # standard input
TICK = 0.1
CHUNK = 1 << 16
LONGEST_ASK = 256
OUT_OF_MEMORY = "The code ran out of memory. Keep fewer or smaller states."
ENDINGS = {
    child.OUT_OF_MEMORY: OUT_OF_MEMORY,
    child.LEFT_THREAD: "The code left a thread running. Join every thread, or start none.",
    child.CRASHED: "The code broke off the request with an error.",
    -signal.SIGSYS: "The code tried to fork or start another program, which the sandbox forbids.",
    -signal.SIGKILL: "The code was killed, most likely because the machine ran out of memory.",
}


class Confinement(Protocol):
    allows_no_files: bool  # if so, the child gets its modules from the supervisor

    def enter(self) -> None:
        """Called in the child, before any twin code."""

    def limit_memory(self, pid: int, free: int) -> int:
        """Lets the child grow by at most `free` bytes, and returns by how many it now may."""

    def over_memory_limit(self, pid: int) -> bool: ...

    def cpu_seconds(self, pid: int) -> float: ...


class Child:
    def __init__(self, confinement: Confinement, library: Library, handle: child.Handler, host: int) -> None:
        self.confinement, self.library, self.host = confinement, library, host
        requests, self.requests = os.pipe()
        self.replies, replies = os.pipe()
        self.output, output = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            child.run(confinement.enter, confinement.allows_no_files, handle, requests, replies, output)
        for descriptor in (requests, replies, output):
            os.close(descriptor)
        os.set_blocking(self.requests, False)
        self.serial = 0
        self.reaped = False

    def ask(self, request: bytes, seconds: float, free: capacity.Capacity) -> bytes:
        """One line in, one line out. The child is stopped between calls, so that it cannot run outside one."""
        self.serial += 1
        room = self.confinement.limit_memory(self.pid, int(free.megabytes * MIB))
        os.kill(self.pid, signal.SIGCONT)
        reply = self._exchange(b"%d " % self.serial, b"%d %d %b" % (room, free.cores, request), seconds)
        os.kill(self.pid, signal.SIGSTOP)
        return reply

    def kill(self, *, wait: bool = False) -> None:
        """A large child takes long to tear down, so by default it is left for `reap`."""
        if not self.reaped:
            os.kill(self.pid, signal.SIGKILL)
            if wait:
                os.waitpid(self.pid, 0)
        for descriptor in (self.requests, self.replies, self.output):
            os.close(descriptor)

    def _exchange(self, serial: bytes, request: bytes, seconds: float) -> bytes:
        cpu_deadline = self.confinement.cpu_seconds(self.pid) + seconds
        wall_deadline = time.monotonic() + seconds * WALL_CLOCK_FACTOR
        unsent = memoryview(serial + request)
        received = {self.replies: bytearray(), self.output: bytearray()}
        reply, output = received.values()
        sources = [HOST, *received]
        while not reply.endswith(b"\n"):
            left = min(cpu_deadline - self.confinement.cpu_seconds(self.pid), wall_deadline - time.monotonic())
            if left <= 0:
                raise TwinDiedError(f"The code ran out of time (limit {seconds:g} s). Look for an endless loop.")
            wait = min(max(left, 0.002), TICK if self.replies in sources else 0.002)
            ready, writable, _ = select.select(sources, [self.requests] if unsent else [], [], wait)
            if HOST in ready or os.getppid() != self.host:  # the host sends nothing in a call, so it has ended
                raise SystemExit
            if writable:
                unsent = self._send(unsent)
            for source in ready:
                received[source] += (chunk := os.read(source, CHUNK))
                if not chunk:
                    sources.remove(source)
            if reply.startswith(ASK) and not unsent:
                unsent = self._take_import(reply)
            self._check_limits(serial, reply, output)
            if not ready and not writable:
                self._check_alive(output)
                if wait == TICK and capacity.measure().megabytes < capacity.RESERVE_MEGABYTES:
                    os.kill(self.pid, signal.SIGUSR1)
        if unsent or reply.count(b"\n") > 1 or not reply.isascii():
            raise TwinDiedError(GARBLED)
        return bytes(reply[len(serial) :])

    def _take_import(self, reply: bytearray) -> memoryview:
        """Answers a child's request for a module. That is one short write, so it arrives whole."""
        if len(reply) > LONGEST_ASK or not reply.endswith(b"\n") or not reply.isascii():
            raise TwinDiedError(GARBLED)
        name = reply[len(ASK) : -1].decode()
        reply.clear()
        return memoryview(self.library.answer(name))

    def _send(self, unsent: memoryview) -> memoryview:
        try:
            return unsent[os.write(self.requests, unsent[:CHUNK]) :]
        except BlockingIOError:
            return unsent
        except BrokenPipeError:
            return unsent[:0]

    def _check_limits(self, serial: bytes, reply: bytearray, output: bytearray) -> None:
        if not serial.startswith(reply[: len(serial)]):
            raise TwinDiedError(GARBLED)
        if len(reply) > REPLY_LIMIT:
            raise TwinDiedError(f"The reply was too large (limit {REPLY_LIMIT // MIB} MiB). Return less.")
        if len(output) > OUTPUT_LIMIT:
            raise TwinDiedError(f"The code flooded its output (limit {OUTPUT_LIMIT // MIB} MiB). Write less.")
        if self.confinement.over_memory_limit(self.pid):
            raise TwinDiedError(OUT_OF_MEMORY)

    def _check_alive(self, output: bytearray) -> None:
        pid, status = os.waitpid(self.pid, os.WNOHANG)
        if pid:
            self.reaped = True
            last_output = output[-500:].decode(errors="replace").strip()
            ending = _describe(os.waitstatus_to_exitcode(status))
            raise TwinDiedError(f"{ending} Its last output: {last_output}" if last_output else ending)


def _describe(status: int) -> str:
    if status in ENDINGS:
        return ENDINGS[status]
    if status < 0:
        return f"The code crashed the interpreter ({signal.strsignal(-status)})."
    return "The code exited. Return a value instead of calling exit."


def reap() -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
