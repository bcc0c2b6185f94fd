"""How many surprises are repaired with no author: by a twin's facts, and by the harness's own mends."""

import json
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from twin.evals.benchmarks.cases import Case, Row, Table, ratio
from twin.files import read_twin
from twin.sandbox.base import Sandbox
from twin.sandbox.judging import fit_and_judge
from twin.sandbox.lab import Lab
from twin.sandbox.predictor import Predictor


def facts(cases: Sequence[Case], sandbox: Sandbox) -> Table:
    """Each `on_facts.py` starts with no facts and meets its recording one action at a time, up to a surprise left."""
    lab, predictor = Lab(sandbox), Predictor(sandbox)
    rows: list[Row] = []
    all_surprises = all_mended = 0
    for case in cases:
        if not (path := case.folder / "on_facts.py").is_file():
            continue
        twin, surprises, mended = read_twin(path), 0, 0
        for at in range(len(case.log)):
            log = case.log[: at + 1]
            if not predictor.replay(twin, log).clean:
                twin = lab.fit(twin, log, at if twin.facts else 0).twin
                surprises, mended = surprises + 1, mended + predictor.replay(twin, log).clean
                if mended < surprises:
                    break
        all_surprises, all_mended = all_surprises + surprises, all_mended + mended
        rows.append({"game": case.name, "actions": at, "surprises": surprises, "mended": mended})
    totals: Row = {"surprises": all_surprises, "author calls": all_surprises - all_mended}
    return Table(rows=rows, totals=totals | {"ratio": ratio(all_surprises - all_mended, all_surprises)})


def mends(cases: Sequence[Case], sandbox: Sandbox) -> Table:
    """What `twin check --mend` does for each twin that went wrong, on the recording up to where it did."""
    rows: list[Row] = []
    totals: dict[str, list[bool]] = {}
    for case in cases:
        for path, at, kind in _halts(case.folder):
            began = time.monotonic()
            fit, verdict = fit_and_judge(read_twin(path), case.log[: at + 1], sandbox, mend=True)
            seconds = round(time.monotonic() - began, 2)
            sandbox.close()  # so that each time includes starting the workers
            by = ", ".join(f"{change.name} ({change.cells})" for change in fit.changes if change.kind == "mended")
            row: Row = {"game": case.name, "twin": path.stem, "at": at, "kind": kind, "seconds": seconds}
            rows.append(row | {"cleared by": (by or "facts") if verdict.clean else None})
            totals.setdefault(kind, []).append(verdict.clean)
    cleared: Row = {f"{kind} cleared": f"{sum(each)} of {len(each)}" for kind, each in totals.items()}
    return Table(rows=rows, totals=cleared)


def _halts(folder: Path) -> Iterator[tuple[Path, int, str]]:
    """Each twin that `play.json` or `expected.json` lists, the entry that it gets wrong, and its kind."""
    if (play := folder / "play.json").is_file():
        for halt in json.loads(play.read_bytes())["halts"]:
            yield folder / halt["file"], halt["at"], "harmless" if halt["harmless"] else "other"
    if (expected := folder / "expected.json").is_file():
        for version in json.loads(expected.read_bytes())["versions"]:
            if version["first_mismatch"] is not None:
                yield folder / version["file"], version["first_mismatch"], "earlier version"
