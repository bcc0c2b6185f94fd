"""`twin bench`."""

import json
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from twin.cli.options import Json, SandboxName
from twin.errors import BadInputError

if TYPE_CHECKING:
    from twin.evals.benchmarks.cases import Table


def bench(
    folder: Annotated[Path, Argument(help="One subfolder per game, each with twin.py and play.jsonl[.xz].")],
    only: Annotated[
        list[str] | None, Option(help="search, planner, hints, replay, harness, facts, mends or goals.")
    ] = None,
    sandbox: SandboxName = "auto",
    as_json: Json = False,
) -> None:
    """Benchmark search, replay, facts and goal discovery."""
    from twin.evals.benchmarks import discovery, overhead, planning, repairs, speed
    from twin.evals.benchmarks.cases import read_cases
    from twin.sandbox import choose_sandbox, open_sandbox

    measures = (
        speed.search,
        planning.planner,
        planning.hints,
        speed.replay,
        overhead.harness,
        repairs.facts,
        repairs.mends,
        discovery.goals,
    )
    benchmarks = {measure.__name__: measure for measure in measures}
    if unknown := set(only or ()) - benchmarks.keys():
        raise BadInputError(f"there is no benchmark {min(unknown)!r}; they are {', '.join(benchmarks)}")
    cases, tables = read_cases(folder), {}
    for name in only or benchmarks:
        with closing(open_sandbox(choose_sandbox(sandbox))) as box:
            tables[name] = benchmarks[name](cases, box)
        _show(name, tables[name], to_stderr=as_json)
    if as_json:
        print(json.dumps({name: table.model_dump() for name, table in tables.items()}))


def _show(name: str, table: "Table", to_stderr: bool) -> None:
    import rich.table
    from rich.console import Console

    shown = rich.table.Table(*(table.rows[0] if table.rows else ()), title=name, title_justify="left", box=None)
    for row in table.rows:
        shown.add_row(*("-" if value is None else str(value) for value in row.values()))
    totals = ", ".join(f"{label}: {value}" for label, value in table.totals.items())
    Console(stderr=to_stderr, markup=False, highlight=False).print(shown, totals, "", sep="\n")
