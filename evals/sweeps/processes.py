"""Processes that each play game after game. They speak JSON lines, and end when their input closes.

They are not multiprocessing's, which would import the caller's script again and outlive a killed parent.
"""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from twin.errors import StopRunError
from twin.evals.playing import Listener
from twin.evals.sweeps.jobs import Job
from twin.evals.sweeps.players import PlayerLostError

EXIT_SECONDS = 10

type Process = subprocess.Popen[str]


class Processes:
    def __init__(self, edition: dict[str, str]) -> None:
        self._edition = edition
        self._all: list[Process] = []
        self._idle: SimpleQueue[Process] = SimpleQueue()
        self._lock, self._closed = threading.Lock(), False

    def play(self, job: Job, settings: dict[str, Any], on_progress: Listener) -> None:
        process = self._take()
        assert process.stdin and process.stdout
        order = {
            "game": job.game_id,
            "settings": settings | {"out": job.folder, "seed": job.seed},
            "edition": self._edition,
        }
        with suppress(BrokenPipeError, ValueError):  # it has died, or the sweep has closed it
            print(json.dumps(order, default=str), file=process.stdin, flush=True)
            for message in map(json.loads, process.stdout):
                if "fault" not in message:
                    on_progress(message)
                    continue
                self._idle.put(process)
                if message["fault"]:
                    raise StopRunError("error", message["fault"])
                return
        _hang_up(process)
        raise PlayerLostError(f"the process that played it died, with code {_wait_for(process)}")

    def catch_up(self, job: Job) -> bool:
        return False  # they write straight into the job's folder

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for process in self._all:
            _hang_up(process)
        for process in self._all:
            _wait_for(process)

    def _take(self) -> Process:
        with suppress(Empty):
            return self._idle.get_nowait()
        paths = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        with self._lock:
            if self._closed:
                raise PlayerLostError("the sweep has stopped")
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "twin.evals.sweeps.player"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env={"OPENBLAS_NUM_THREADS": "1", **os.environ, **paths},
                start_new_session=True,  # Ctrl-C is for the sweep, which then ends its processes in order
            )
            self._all.append(process)
        return process


def _hang_up(process: Process) -> None:
    with suppress(OSError):
        if process.stdin:
            process.stdin.close()


def _wait_for(process: Process) -> int:
    try:
        process.wait(EXIT_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
    code = process.wait()
    if process.stdout:
        process.stdout.close()
    return code
