"""The worker's long-lived process. It imports what twins need once, runs none of their code, and forks children."""

import gc
import importlib
import json
import math
import os
import select
import signal
import sys
import time
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from twin.sandbox.base import TwinDiedError
from twin.sandbox.worker import capacity, protocol
from twin.sandbox.worker.child import Handler
from twin.sandbox.worker.modules import ExtensionNotLoadedError, Library
from twin.sandbox.worker.readable import standard_library
from twin.sandbox.worker.selftest import find_leaks
from twin.sandbox.worker.watch import HOST, Child, Confinement, reap

MEASUREMENT_LIFETIME = 0.25  # seconds; measuring takes longer than a short call does


def main(*, numpy_folder: str | None) -> None:
    host = os.getppid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if the host ignores it, exit statuses are lost
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)  # inherited: only a child that asks is told that memory is short
    try:
        handle = _import_handler(numpy_folder)
        supervisor = Supervisor(_prepare_confinement(), handle, host)
        gc.freeze()  # so that a child's collector does not copy every page
        supervisor.self_test()
    except (OSError, ImportError, TwinDiedError) as error:
        _say_text(protocol.REFUSED, str(error))
    else:
        _say_text(protocol.READY)
        supervisor.serve()


def _import_handler(numpy_folder: str | None) -> Handler:
    if numpy_folder:
        _import_alone("numpy", numpy_folder)
    importlib.import_module("numpy")
    importlib.import_module("twin.kit")
    handle: Handler = importlib.import_module("twin.sandbox.requests").handle
    sys.path[:] = [path for path in sys.path if Path(path).name in (standard_library().name, "lib-dynload")]
    return handle


def _import_alone(name: str, folder: str) -> None:
    """Imports a package without putting its neighbours on the path, or even listing them."""
    spec = spec_from_file_location(name, f"{folder}/__init__.py")
    if spec is None or spec.loader is None:
        raise ModuleNotFoundError(f"{name} is not installed")
    sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])


def _prepare_confinement() -> Confinement:
    if os.uname().sysname == "Darwin":
        from twin.sandbox.worker.macos import MacConfinement

        return MacConfinement()
    from twin.sandbox.worker.linux import LinuxConfinement

    return LinuxConfinement()


class Supervisor:
    def __init__(self, confinement: Confinement, handle: Handler, host: int) -> None:
        self.confinement, self.handle, self.host = confinement, handle, host
        self.library = Library()
        self.child: Child | None = None
        self.free, self.measured_at = capacity.measure(), time.monotonic()

    def self_test(self) -> None:
        child = Child(self.confinement, self.library, find_leaks, self.host)
        try:
            request = json.dumps({"no_files": self.confinement.allows_no_files}).encode() + b"\n"
            if leaks := json.loads(child.ask(request, 30, self.free))["leaks"]:
                raise OSError(f"confined code could still {' and '.join(leaks)}")
        finally:
            child.kill()

    def serve(self) -> None:
        try:
            while call := _next_call(self.host):
                self._answer(*call)
        finally:
            self._end_child()

    def _answer(self, seconds: float, fresh: bool, request: bytes) -> None:
        if fresh:
            self._end_child()
            reap()
            self.child = Child(self.confinement, self.library, self.handle, self.host)
        if self.child is None:
            _say_text(protocol.LOST)
            return
        if time.monotonic() - self.measured_at > MEASUREMENT_LIFETIME:
            self.free, self.measured_at = capacity.measure(), time.monotonic()
        try:
            _say(protocol.REPLY, self.child.ask(request, seconds, self.free))
        except TwinDiedError as error:
            self._end_child()
            _say_text(protocol.DIED, str(error))
        except ExtensionNotLoadedError:
            # This happens once at most. A child changes nothing outside itself, so a new one can start over.
            self._end_child()
            self.library.load_extensions()
            self._answer(seconds, fresh, request)

    def _end_child(self) -> None:
        """Where memory is short, the next child must not be measured while this one still holds its share."""
        child, self.child = self.child, None
        if child:
            short = self.free.megabytes * protocol.MIB < 2 * protocol.MEMORY_LIMIT
            child.kill(wait=short)
            if short:
                self.measured_at = -math.inf


def _next_call(host: int) -> tuple[float, bool, bytes] | None:
    # A fork of the host may hold its pipe open, so the end of input is not the only sign of its death.
    while not select.select([HOST], [], [], 1)[0]:
        if os.getppid() != host:
            return None
    header, request = sys.stdin.buffer.readline(), sys.stdin.buffer.readline()
    if not request.endswith(b"\n"):
        return None
    seconds, fresh = header.split()
    return float(seconds), fresh == b"1", request


def _say(kind: bytes, line: bytes) -> None:
    sys.stdout.buffer.write(kind + b" " + line)
    sys.stdout.buffer.flush()


def _say_text(kind: bytes, text: str = "") -> None:
    _say(kind, json.dumps(text).encode() + b"\n")
