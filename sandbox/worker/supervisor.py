"""The worker's long-lived process. It imports what twins need once, runs none of their code, and forks children."""

import gc
import importlib
import json
import os
import select
import signal
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from twin.sandbox.base import TwinDiedError
from twin.sandbox.worker import protocol
from twin.sandbox.worker.child import Handler
from twin.sandbox.worker.readable import standard_library
from twin.sandbox.worker.selftest import find_leaks
from twin.sandbox.worker.watch import HOST, Child, Confinement, reap


def main(*, numpy_folder: str | None, disposable_machine: bool) -> None:
    host = os.getppid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if the host ignores it, exit statuses are lost
    try:
        handle = _import_handler(numpy_folder)
        confinement = _prepare_confinement(disposable_machine)
        gc.freeze()  # so that a child's collector does not copy every page
        _self_test(confinement, host)
    except (OSError, ImportError, TwinDiedError) as error:
        _say_text(protocol.REFUSED, str(error))
    else:
        _say_text(protocol.READY)
        _serve(confinement, handle, host)


def _import_handler(numpy_folder: str | None) -> Handler:
    if numpy_folder:
        _import_alone("numpy", numpy_folder)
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


def _prepare_confinement(disposable_machine: bool) -> Confinement:
    if os.uname().sysname == "Darwin":
        from twin.sandbox.worker.macos import MacConfinement

        return MacConfinement()
    from twin.sandbox.worker.linux import LinuxConfinement

    return LinuxConfinement(disposable_machine=disposable_machine)


def _self_test(confinement: Confinement, host: int) -> None:
    child = Child(confinement, find_leaks, host)
    try:
        request = json.dumps({"hides_files": confinement.hides_files}).encode() + b"\n"
        if leaks := json.loads(child.ask(request, seconds=30))["leaks"]:
            raise OSError(f"confined code could still {' and '.join(leaks)}")
    finally:
        child.kill()


def _serve(confinement: Confinement, handle: Handler, host: int) -> None:
    child: Child | None = None
    try:
        while call := _next_call(host):
            seconds, fresh, request = call
            if fresh:
                if child:
                    child.kill()
                reap()
                child = Child(confinement, handle, host)
            if child is None:
                _say_text(protocol.LOST)
                continue
            try:
                _say(protocol.REPLY, child.ask(request, seconds))
            except TwinDiedError as error:
                child.kill()
                child = None
                _say_text(protocol.DIED, str(error))
    finally:
        if child:
            child.kill()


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
