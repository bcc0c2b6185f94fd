"""The hosted sandbox: workers are long-lived commands on one E2B machine with the internet off."""

import os
import shlex
import weakref
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event, Lock, Thread

import e2b
import e2b_code_interpreter  # type: ignore[import-untyped]

from twin.errors import StopRunError
from twin.sandbox import bundle
from twin.sandbox.base import TwinDiedError
from twin.sandbox.link import CLOSED, Link, LinkedSandbox, LinkLostError, RefusedError

LIFETIME_SECONDS = 120  # how long a machine can outlive a killed host
RETRY_WAITS = (0.0, 1.0, 4.0, 15.0, 40.0)
SHORT_REQUEST_SECONDS = 5  # how long to wait for E2B to kill or renew something
INPUT_CHUNK = 1 << 20

# The SDK's errors share no base class, and those of its transports come through unwrapped.
ServiceError = Exception


class E2BSandbox(LinkedSandbox):
    def __init__(self) -> None:
        super().__init__()
        self._machine: Machine | None = None
        self._machine_lock = Lock()
        self._closed = Event()

    def connect(self) -> Link:
        key, closed = _api_key(), self._closed
        for wait in RETRY_WAITS:
            if closed.wait(wait):
                raise TwinDiedError(CLOSED)
            try:
                return self._running_machine(key).start_worker()
            except e2b.AuthenticationException:
                raise StopRunError("error", "E2B rejected the key in E2B_API_KEY.") from None
            except RefusedError as error:
                raise StopRunError("error", f"The E2B sandbox cannot confine twins: {error}.") from None
            except ServiceError as error:
                cause = _one_line(error)
                if _is_permanent(error):
                    break
        raise StopRunError("error", f"E2B gave no sandbox: {cause}")

    def close(self) -> None:
        self._closed.set()
        super().close()
        with self._machine_lock:
            if self._machine:
                self._machine.kill()
            self._machine, self._closed = None, Event()

    def _running_machine(self, key: str) -> "Machine":
        with self._machine_lock:
            if self._machine is None or not self._machine.is_running():
                self._machine = Machine(key)
            return self._machine


class Machine:
    """One E2B sandbox, whose short lifetime is renewed until it is killed or forgotten, or the host ends."""

    def __init__(self, key: str) -> None:
        self._remote = e2b_code_interpreter.Sandbox.create(
            timeout=LIFETIME_SECONDS,
            lifecycle={"on_timeout": "kill"},
            allow_internet_access=False,
            network={"allow_public_traffic": False},
            api_key=key,
            debug=False,
        )
        self._ended = Event()
        self.kill = weakref.finalize(self, _kill, self._remote, self._ended)
        Thread(target=_keep_alive, args=(self._remote, self._ended), name="e2b-lifetime", daemon=True).start()

    def is_running(self) -> bool:
        return not self._ended.is_set() and _renew(self._remote)

    def start_worker(self) -> Link:
        try:
            link = CommandLink(self._remote)
        except e2b.TimeoutException:  # the SDK raises this when the machine is gone or out of reach
            self.kill()
            raise
        link.boot(bundle.first_line(numpy_folder=None))
        return link


class CommandLink(Link):
    def __init__(self, remote: e2b.Sandbox) -> None:
        variables = shlex.join(f"{name}={value}" for name, value in bundle.ENVIRONMENT.items())
        self._command = remote.commands.run(
            f'exec env -i {variables} "$(command -v python3)" {shlex.join(bundle.python_arguments())}',
            background=True,
            stdin=True,
            timeout=0,
            retain_output=False,
            shell=["/bin/sh", "-c"],  # a login shell might print
            cwd="/",
        )
        self._commands = remote.commands
        self._output: SimpleQueue[bytes | LinkLostError] = SimpleQueue()
        self._ended = False
        Thread(target=self._listen, name="e2b-output", daemon=True).start()

    def send(self, data: bytes) -> None:
        try:
            for start in range(0, len(data), INPUT_CHUNK):
                self._command.send_stdin(data[start : start + INPUT_CHUNK])
        except ServiceError as error:
            raise LinkLostError(_one_line(error)) from None

    def read(self, seconds: float) -> bytes:
        try:
            piece = self._output.get(timeout=seconds)
        except Empty:
            raise LinkLostError("the worker does not answer") from None
        if isinstance(piece, LinkLostError):
            raise piece
        return piece

    def close(self) -> None:
        if not self._ended:
            self._ended = True
            self._output.put(LinkLostError("the worker was closed"))
            with suppress(ServiceError):
                self._commands.kill(self._command.pid, request_timeout=SHORT_REQUEST_SECONDS)

    def _listen(self) -> None:
        errors = ""
        try:
            for output, error_output, _ in self._command:
                if output:
                    self._output.put(output.encode())
                errors = (errors + (error_output or ""))[-1000:]
        except ServiceError as error:
            errors = _one_line(error)
        self._output.put(LinkLostError.from_error_output(errors))


def _keep_alive(remote: e2b.Sandbox, ended: Event) -> None:
    while not ended.wait(LIFETIME_SECONDS / 4):
        with suppress(ServiceError):  # there is time for two more tries
            if not _renew(remote):
                ended.set()


def _renew(remote: e2b.Sandbox) -> bool:
    try:
        remote.set_timeout(LIFETIME_SECONDS, request_timeout=max(LIFETIME_SECONDS / 8, SHORT_REQUEST_SECONDS))
    except e2b.NotFoundException:
        return False
    return True


def _kill(remote: e2b.Sandbox, ended: Event) -> None:
    ended.set()
    with suppress(ServiceError):  # if this fails, the machine ends when its lifetime does
        remote.kill(request_timeout=SHORT_REQUEST_SECONDS)


def _api_key() -> str:
    key = os.environ.get("E2B_API_KEY", "").strip()
    if not key:
        raise StopRunError("error", "The E2B sandbox needs a key: set E2B_API_KEY, or pass --sandbox local.")
    if not (key.isascii() and key.isprintable()):
        raise StopRunError("error", "E2B_API_KEY holds a character that no key has.")
    return key


def _is_permanent(error: Exception) -> bool:
    status = getattr(error, "status_code", None) or 0
    return 400 <= status < 500 and status not in (408, 409, 429)


def _one_line(error: Exception) -> str:
    text = str(error) or type(error).__name__
    if key := os.environ.get("E2B_API_KEY", "").strip():
        text = text.replace(key, "[key]")
    return " ".join(text.split())[:300]
