"""The game process. It reads one line of JSON and answers with one.

Importing an engine takes half a second. So where the system can fork, this process only imports, and plays each game in
a fork that ends with the game: no game meets what another left behind. Elsewhere it plays one game and ends.
"""

import base64
import gc
import json
import os
import random
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from importlib import import_module
from typing import Any

import numpy as np
import numpy.random

from twin.frames import Action
from twin.games.answers import checked
from twin.games.engine import Engine, EngineError, game_code

WATCH_SECONDS = 0.25


class Pipes:
    """The host's pipes, moved out of the way of a game that prints or reads."""

    def __init__(self) -> None:
        self._in, self._out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(nowhere, 0)
        os.dup2(nowhere, 1)

    def read(self) -> Any:
        """None when the host is done."""
        return json.loads(self._in.readline() or "null")

    def write(self, **reply: Any) -> None:
        self._out.write(json.dumps(reply).encode() + b"\n")
        self._out.flush()


def main(host: int, preload: list[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the host
    pipes, can_fork = Pipes(), hasattr(os, "fork")
    if can_fork:
        _watch_with_timer(host)
    else:
        threading.Thread(target=_watch_with_thread, args=[host], daemon=True).start()
    for name in preload:
        _preload(name)
    while request := pipes.read():
        _preload(request["module"])
        if not can_fork:
            _play(pipes, request)
            os._exit(0)
        gc.freeze()  # or the fork's first collection would copy every page
        if not (child := os.fork()):
            try:
                _play(pipes, request)
            finally:
                os._exit(0)
        pipes.write(ended=os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def _preload(module: str) -> None:
    with suppress(Exception):  # `_play` meets the same error, and reports it
        import_module(module)


def _play(pipes: Pipes, request: dict[str, Any]) -> None:
    sys.dont_write_bytecode = True  # a collection's folder is not ours to write in
    try:
        with game_code():
            _seed_generators(request["arguments"]["seed"])
            engine: Engine = import_module(request["module"]).load(**request["arguments"])
            pipes.write(**asdict(engine.about))
            while action := pipes.read():
                answer = checked(engine.step(Action(*action)))
                cells = b"".join(frame.tobytes() for frame in answer["frame"])
                pipes.write(**answer | {"frame": base64.b64encode(cells).decode()})
    except EngineError as error:
        pipes.write(error=str(error))


def _seed_generators(seed: int) -> None:
    """The global generators, and any that a game makes with no seed, follow from the run's seed."""
    seeds, reseed = random.Random(f"generators {seed}"), random.Random.seed

    def seed_from_run(generator: random.Random, a: Any = None, version: int = 2) -> None:
        reseed(generator, seeds.getrandbits(64) if a is None else a, version)

    replace: Callable[[object, str, object], None] = setattr
    replace(random.Random, "seed", seed_from_run)
    replace(random, "seed", vars(random)["_inst"].seed)
    replace(np.random.bit_generator, "randbits", seeds.getrandbits)
    random.seed()
    np.random.seed(seeds.getrandbits(32))


def _watch_with_timer(host: int) -> None:
    """A game that is stuck in a step never sees its pipe close. A fork inherits no timer, so it is not disturbed."""

    def check(*_: object) -> None:
        if os.getppid() != host:
            os.killpg(os.getpid(), signal.SIGKILL)

    signal.signal(signal.SIGALRM, check)
    signal.setitimer(signal.ITIMER_REAL, WATCH_SECONDS, WATCH_SECONDS)


def _watch_with_thread(host: int) -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        psutil.Process(host).wait()
    os._exit(1)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
