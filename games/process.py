"""The host's side of a game process: its environment, its time limit, and the idle ones kept for the next game."""

import base64
import json
import os
import signal
import subprocess
import sys
import threading
import weakref
from collections import deque
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any

import numpy as np

from twin.frames import SIZE, Action
from twin.games.engine import About, Answer, EngineError

STEP_SECONDS = 30.0
LOAD_SECONDS = 120.0
MAX_REPLY_BYTES = 8 * 2**20  # the longest animation takes 5.6 MB
END_SECONDS = 2.0
IDLE_PROCESSES = 2
WORKER, ARC = "twin.games.worker", "twin.games.arc"
INHERITED = (
    "PATH", "LANG", "LC_ALL", "LC_CTYPE", "TMPDIR", "TEMP", "TMP", "SYSTEMROOT", "WINDIR",
    "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPYCACHEPREFIX",
)  # fmt: skip
FIXED = {
    "PYTHONHASHSEED": "0",  # a game that loops over a set of strings must do so in the same order when it is rebuilt
    "PYTHONUTF8": "1",
    "PYTHON_DOTENV_DISABLED": "1",  # the toolkit would load the keys in a .env at the collection's root
    "OPENBLAS_NUM_THREADS": "1",
}


class GameProcess:
    def __init__(self, *preload: str) -> None:
        command = [sys.executable, "-P", "-m", WORKER, str(os.getpid()), *preload]
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=_environment(),
                start_new_session=True,
            )
        except OSError as error:
            raise EngineError(f"its process could not start: {error}") from error
        self._process, self._ending = process, False
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        self.kill = weakref.finalize(self, _kill, process, os.getpid())
        # A thread, because Windows cannot wait on a pipe with a time limit.
        threading.Thread(target=_read_lines, args=[process.stdout, self._lines], daemon=True).start()

    @classmethod
    def take(cls) -> "GameProcess":
        """An idle process whose last game has ended, or else a new one."""
        with suppress(IndexError):
            while True:
                if (process := _idle.pop())._is_free():
                    return process
                process.kill()
        return cls()

    def give_back(self) -> None:
        """Never waits, since the garbage collector may be the caller."""
        if self.kill.alive and hasattr(os, "fork"):
            self._send(None)
            self._ending = True
            _idle.append(self)
        else:
            self.kill()

    def ask(self, request: Any, seconds: float, limit: str) -> Any:
        """Any failure, Ctrl-C included, ends the process, so that no later request can get this one's reply."""
        try:
            self._send(request)
            reply = self._reply(seconds, limit)
            if "ended" in reply:
                raise EngineError(f"its process ended with status {reply['ended']}")
            if "error" in reply:
                raise EngineError(str(reply["error"]))
        except BaseException:
            self.kill()
            raise
        return reply

    def _is_free(self) -> bool:
        try:
            ended = not self._ending or "ended" in self._reply(END_SECONDS, "the limit on ending")
        except EngineError:
            return False
        self._ending = False
        return ended and self._process.poll() is None

    def _send(self, request: Any) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # the process has gone, which the reply shows
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()

    def _reply(self, seconds: float, limit: str) -> dict[str, Any]:
        try:
            return dict(json.loads(self._lines.get(timeout=min(seconds, threading.TIMEOUT_MAX))))
        except Empty:
            raise EngineError(f"it took longer than {limit}, which is {seconds:g} s") from None
        except (TypeError, ValueError):
            raise EngineError("its process ended without an answer") from None


class ProcessEngine:
    """The engine that `module.load(**arguments)` gives in a game process."""

    def __init__(self, module: str, step_seconds: float, **arguments: Any) -> None:
        self._process, self._step_seconds = GameProcess.take(), step_seconds
        self._give_back = weakref.finalize(self, self._process.give_back)
        self._give_back.atexit = False
        request = {"module": module, "arguments": arguments}
        self.about = About.from_json(
            self._process.ask(request, max(LOAD_SECONDS, step_seconds), "the limit on loading")
        )

    def step(self, action: Action) -> Answer:
        answer: Answer = self._process.ask(action, self._step_seconds, "step_seconds")
        return answer | {"frame": np.frombuffer(base64.b64decode(answer["frame"]), np.int8).reshape(-1, SIZE, SIZE)}

    def close(self) -> None:
        self._give_back()


_idle: deque[GameProcess] = deque(maxlen=IDLE_PROCESSES)  # one that drops out is collected, which kills it
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def warm_up() -> None:
    """Starts a process for the next local game and returns at once, so that it loads while the caller does."""
    if not _idle:
        with suppress(EngineError):  # opening the game reports it
            _idle.append(GameProcess(ARC))


def _environment() -> dict[str, str]:
    paths = os.pathsep.join(str(Path(path).absolute()) for path in sys.path if path)
    return {name: os.environ[name] for name in INHERITED if name in os.environ} | FIXED | {"PYTHONPATH": paths}


def _read_lines(stream: IO[bytes], lines: SimpleQueue[bytes]) -> None:
    with stream:
        while (line := stream.readline(MAX_REPLY_BYTES)).endswith(b"\n"):
            lines.put(line)
    lines.put(b"")


def _kill(process: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() != owner:  # a fork of the host must leave the host's games alone
        return
    with suppress(OSError):
        if hasattr(os, "killpg") and process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
    with suppress(OSError):
        assert process.stdin
        process.stdin.close()
    process.wait()
