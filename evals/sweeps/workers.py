"""Worker processes, each of which plays game after game. They speak JSON lines, and end when their input closes.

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
from twin.evals.sweeps.jobs import Job, PlayerLostError

EXIT_SECONDS = 10

type Worker = subprocess.Popen[str]


class Workers:
    def __init__(self) -> None:
        self._all: list[Worker] = []
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        self._lock, self._closed = threading.Lock(), False

    def play(self, job: Job, settings: dict[str, Any], on_progress: Listener) -> None:
        worker = self._take()
        assert worker.stdin and worker.stdout
        order = {"game": job.game.id, "settings": settings | {"out": job.folder, "seed": job.seed}}
        with suppress(BrokenPipeError, ValueError):  # it has died, or the sweep has closed it
            print(json.dumps(order, default=str), file=worker.stdin, flush=True)
            for message in map(json.loads, worker.stdout):
                if "fault" not in message:
                    on_progress(message)
                    continue
                self._idle.put(worker)
                if message["fault"]:
                    raise StopRunError("error", message["fault"])
                return
        raise PlayerLostError(f"the process that played it died, with code {_end(worker)}")

    def catch_up(self, job: Job) -> None:
        """Workers write straight into the job's folder."""

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for worker in self._all:
            _hang_up(worker)
        for worker in self._all:
            _end(worker)

    def _take(self) -> Worker:
        with suppress(Empty):
            return self._idle.get_nowait()
        paths = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        with self._lock:
            if self._closed:
                raise PlayerLostError("the sweep has stopped")
            worker = subprocess.Popen(
                [sys.executable, "-P", "-m", "twin.evals.sweeps.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env={"OPENBLAS_NUM_THREADS": "1", **os.environ, **paths},
                start_new_session=True,  # Ctrl-C is for the sweep, which then ends its workers in order
            )
            self._all.append(worker)
        return worker


def _hang_up(worker: Worker) -> None:
    with suppress(OSError):
        if worker.stdin:
            worker.stdin.close()


def _end(worker: Worker) -> int:
    _hang_up(worker)
    try:
        worker.wait(EXIT_SECONDS)
    except subprocess.TimeoutExpired:
        worker.kill()
    code = worker.wait()
    if worker.stdout:
        worker.stdout.close()
    return code
