"""How many of a recording's surprises facts mend with no author, for each case that has an `on_facts.py`."""

from collections.abc import Sequence

from twin.evals.benchmarks.cases import Case, Row, Table, ratio
from twin.graph.twin_files import read_twin
from twin.sandbox.base import Sandbox
from twin.sandbox.lab import Lab
from twin.sandbox.predictor import Predictor


def facts(cases: Sequence[Case], sandbox: Sandbox) -> Table:
    """The twin starts with no facts and meets the recording one action at a time, up to a surprise that is left."""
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
                twin, _ = lab.fit(twin, log, at if twin.facts else 0)
                surprises, mended = surprises + 1, mended + predictor.replay(twin, log).clean
                if mended < surprises:
                    break
        all_surprises, all_mended = all_surprises + surprises, all_mended + mended
        rows.append({"game": case.name, "actions": at, "surprises": surprises, "mended": mended})
    totals: Row = {"surprises": all_surprises, "author calls": all_surprises - all_mended}
    return Table(rows=rows, totals=totals | {"ratio": ratio(all_surprises - all_mended, all_surprises)})
