"""Time and memory as one run grows long. It reads /proc, so it needs Linux.

The twin must be right for the game. Its goal is hidden and an author probes at random, so that play goes on and on.
"""

import json
import os
import random
import tempfile
import time
from pathlib import Path
from typing import Any

import typer

from twin.authors.workbench import Workbench
from twin.evals.playing import play_on
from twin.files import read_twin
from twin.frames import CLICK, SIZE, Action
from twin.graph import runs
from twin.graph.context import Context

NO_GOAL = "\n\ndef goal_reached(state):\n    return False\n"
PROBE_LENGTH = 8
STRETCHES = 10


class Wanderer:
    plans_for_itself = True

    def __init__(self) -> None:
        self._random = random.Random(0)

    def turn(self, bench: Workbench) -> None:
        draw = self._random
        ids = draw.choices(bench.log[-1].available, k=PROBE_LENGTH)
        probe = [Action(CLICK, draw.randrange(SIZE), draw.randrange(SIZE)) if id == CLICK else Action(id) for id in ids]
        bench.probe(probe, "at random")


class Meter:
    """Prints a line for each stretch of actions."""

    def __init__(self, folder: Path, stretch: int) -> None:
        self._folder, self._stretch, self._actions = folder, stretch, 0
        self._cpu, self._clock = _usage(os.getpid())[0], time.monotonic()

    def __call__(self, event: dict[str, Any]) -> None:
        if event["actions"] < self._actions + self._stretch:
            return
        (cpu, memory), clock = _usage(os.getpid()), time.monotonic()
        row = {
            "actions": event["actions"],
            "cpu_ms_per_action": 1000 * (cpu - self._cpu) / self._stretch,
            "wall_ms_per_action": 1000 * (clock - self._clock) / self._stretch,
            "memory_mb": memory / 1e6,
            "folder_mb": sum(path.stat().st_size for path in self._folder.rglob("*")) / 1e6,
        }
        print(json.dumps({name: round(value, 2) for name, value in row.items()}), flush=True)
        self._actions, self._cpu, self._clock = event["actions"], cpu, clock


def _usage(pid: int) -> tuple[float, int]:
    """CPU seconds and resident bytes, of a process and all below it."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    cpu, memory = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK"), int(fields[21]) * os.sysconf("SC_PAGE_SIZE")
    children = [child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]
    below = [_usage(int(child)) for child in children]
    return cpu + sum(seconds for seconds, _ in below), memory + sum(size for _, size in below)


def main(game: str, twin: Path, actions: int = 20_000, games_dir: Path | None = None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        goalless, folder = Path(scratch, "twin.py"), Path(scratch, "run")
        goalless.write_text(read_twin(twin).source + NO_GOAL, encoding="utf-8")
        limits = {"max_actions": actions, "max_level_actions": actions}
        context = Context.of(
            out=folder, twin=goalless, games_dir=games_dir, author="builtin", sandbox="local", **limits
        )
        with runs.start(game, context) as run:
            run.author = Wanderer()
            result = play_on(run, Meter(folder, max(actions // STRETCHES, 1)))
        print(result.model_dump_json(include={"status", "reason", "actions", "predicted_exactly"}))


if __name__ == "__main__":
    typer.run(main)
