"""The size of the graph's state at every step of a long run, and how storage grows with its actions.

python -m twin.evals.benchmarks.state_size GAME --games-dir D --actions 5000
"""

import json
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import typer
from langgraph.checkpoint.memory import InMemorySaver

from twin.graph.builder import build
from twin.graph.context import Context
from twin.journal.storage import FILENAME

STATE_LIMIT = 64_000
ROWS = 5


class Row(NamedTuple):
    actions: int
    steps: int
    largest_state: int  # bytes of JSON, so far
    folder: int  # bytes: the journal and the twin's files
    checkpoints: int  # bytes


def measure(game: str, games_dir: Path | None, actions: int, out: Path) -> Iterator[Row]:
    saver = InMemorySaver()
    limits: dict[str, Any] = {"max_actions": actions, "max_level_actions": actions, "search_seconds": 2}
    context = Context(author="builtin", games_dir=games_dir, out=out, **limits)
    thread = {"configurable": {"thread_id": "benchmark"}}
    states = build(Context, saver).stream(
        {"game": game}, thread, context=context, stream_mode="values", durability="sync"
    )
    largest, due = 0, 1
    for step, state in enumerate(states):
        largest, taken = max(largest, size_of(state)), state.get("actions", 0)
        if state.get("result") or (due < ROWS and taken >= due * actions / ROWS):
            due += 1
            yield Row(taken, step, largest, _bytes_of_run(out), _bytes_in([saver.storage, saver.blobs, saver.writes]))


def size_of(state: dict[str, Any]) -> int:
    return len(json.dumps(state, default=lambda message: message.model_dump()))


def _bytes_of_run(folder: Path) -> int:
    """The journal is counted in pages, since some of them wait in a write-ahead log of fixed size."""
    with closing(sqlite3.connect(folder / FILENAME)) as journal:
        [(size,)] = journal.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
    return int(size) + sum(path.stat().st_size for path in folder.rglob("*.twin"))


def _bytes_in(stored: Any) -> int:
    if isinstance(stored, dict | list | tuple):
        return sum(map(_bytes_in, stored.values() if isinstance(stored, dict) else stored))
    return len(stored) if isinstance(stored, bytes) else 0


def main(game: str, games_dir: Path | None = None, actions: int = 5000) -> None:
    print(*(f"{name:>14}" for name in Row._fields))
    with TemporaryDirectory() as scratch:
        for row in measure(game, games_dir, actions, Path(scratch) / "run"):
            print(*(f"{figure:>14,}" for figure in row), flush=True)
    if row.actions < actions:
        sys.exit(f"the run ended after {row.actions} actions: choose a game that lasts")
    if row.largest_state >= STATE_LIMIT:
        sys.exit(f"the state reached {STATE_LIMIT:,} bytes")


if __name__ == "__main__":
    typer.run(main)
