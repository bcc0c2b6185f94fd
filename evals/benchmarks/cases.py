"""The benchmarks' input, a folder of twins with recordings, and their output, a table."""

import ast
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel

from twin.errors import BadInputError
from twin.files import read_twin
from twin.games.recordings import read_recording
from twin.log import Log
from twin.version import Twin

type Row = dict[str, str | int | float | None]


class Table(BaseModel):
    rows: list[Row]
    totals: Row


@dataclass(frozen=True)
class Case:
    """One game: a twin, and a recording that it replays."""

    folder: Path
    twin: Twin
    log: Log

    @property
    def name(self) -> str:
        return self.folder.name

    def cleared_levels(self) -> list[tuple[Log, int]]:
        """For each, the log up to its first frame, and the actions that the recording took on it."""
        wins = [at for at, entry in enumerate(self.log) if entry.cleared]
        return [(self.log[: start + 1], win - start) for start, win in pairwise([0, *wins])]


def read_cases(folder: Path) -> list[Case]:
    """Each subfolder that holds `twin.py` and `play.jsonl`, plain or .xz."""
    cases = []
    for source in sorted(folder.glob("*/twin.py")):
        recording = next(source.parent.glob("play.jsonl*"), None)
        if recording is None:
            raise BadInputError(f"{source.parent} has a twin.py but no play.jsonl or play.jsonl.xz")
        cases.append(Case(source.parent, read_twin(source), read_recording(recording)))
    if not cases:
        raise BadInputError(f"{folder} has no subfolder with a twin.py and a play.jsonl")
    return cases


def without(twin: Twin, *hooks: str) -> Twin:
    """The harness no longer finds these optional functions, and the twin's own code can still call them."""
    tree = ast.parse(twin.source)
    for node in ast.walk(tree):
        for field in ("id", "name") if isinstance(node, ast.Name | ast.FunctionDef) else ():
            if getattr(node, field, None) in hooks:
                setattr(node, field, f"_hidden_{getattr(node, field)}")
        if isinstance(node, ast.arg) and node.arg in hooks:
            node.arg = f"_hidden_{node.arg}"
    return Twin(ast.unparse(tree), twin.facts)


def ratio(ours: float, baseline: float) -> float | None:
    return round(ours / baseline, 3) if baseline else None
