"""The sandbox that needs no key: workers are processes on this machine, confined by its kernel."""

import os
import selectors
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from threading import Lock

from twin.errors import StopRunError
from twin.sandbox import bundle
from twin.sandbox.link import Link, LinkedSandbox, LinkLostError, RefusedError
from twin.sandbox.worker.readable import numpy_folder


class LocalSandbox(LinkedSandbox):
    def connect(self) -> Link:
        try:
            link = ProcessLink(_command())
            link.boot(bundle.first_line(numpy_folder=str(numpy_folder()), same_python=True))
        except (OSError, LinkLostError, RefusedError) as error:
            advice = "Use E2B instead: set E2B_API_KEY and pass --sandbox e2b."
            raise StopRunError("error", f"The local sandbox cannot confine twins: {error}. {advice}") from None
        return link


def _command() -> list[str]:
    python = Path(sys.executable).resolve()
    command = [str(python), "-S", *bundle.python_arguments()]
    system: str = sys.platform
    if system == "linux":
        return command
    if system == "darwin":
        from twin.sandbox.worker.macos import sandbox_exec

        return [*sandbox_exec(python), *command]
    raise RefusedError(f"it needs Linux or macOS, and this is {system}")


def _environment() -> dict[str, str]:
    """Some builds of Python do not start without their library path."""
    return bundle.ENVIRONMENT | {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ}


class ProcessLink(Link):
    def __init__(self, command: list[str]) -> None:
        # Its own session keeps Ctrl-C and the terminal away from the worker.
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command, 0, stdin=pipe, stdout=pipe, stderr=pipe, env=_environment(), cwd="/", start_new_session=True
        )
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._input, self._output, self._errors = self._process.stdin, self._process.stdout, self._process.stderr
        self._selector = selectors.PollSelector()
        self._selector.register(self._output, selectors.EVENT_READ)
        self._pipes_lock, self._close_lock = Lock(), Lock()

    def send(self, data: bytes) -> None:
        unsent = memoryview(data)
        with self._pipes_lock, suppress(BrokenPipeError):  # `read` says why
            while unsent and not self._input.closed:
                unsent = unsent[self._input.write(unsent) :]

    def read(self, seconds: float) -> bytes:
        with self._pipes_lock:
            if self._output.closed or not self._selector.select(seconds):
                raise LinkLostError("the worker does not answer")
            if piece := self._output.read(1 << 16):
                return piece
            raise LinkLostError.from_error_output(self._errors.read().decode(errors="replace"))

    def close(self) -> None:
        with self._close_lock:
            if self._process.returncode is None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, signal.SIGKILL)
                self._process.wait()
        with self._pipes_lock:
            for pipe in (self._input, self._output, self._errors):
                pipe.close()
