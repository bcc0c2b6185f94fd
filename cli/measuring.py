"""`twin report` and `twin measure`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from twin.cli.evaluating import TotalsOnly
from twin.cli.options import Json, SandboxName
from twin.errors import BadInputError

Folder = Annotated[Path, Argument(metavar="RUN|DIR", help="A run's folder, or a sweep's.")]


def report(
    folder: Folder,
    gif: Annotated[Path | None, Option(metavar="FILE", help="Also export the run as a GIF.")] = None,
) -> None:
    """Write report.html in a run's or a sweep's folder."""
    from twin.evals.metrics.measuring import is_sweep
    from twin.evals.report import write_gif, write_report
    from twin.evals.sweeps.results import refresh

    if gif and is_sweep(folder):
        raise BadInputError(f"a GIF shows one run, and {folder} is a sweep: name one of its runs")
    refresh(folder)
    if gif:
        write_gif(folder, gif)
    print(*filter(None, [write_report(folder), gif]), sep="\n")


def measure(
    folder: Folder,
    untaken: Annotated[int, Option(help="Actions never taken to try on a fresh engine, for each run.")] = 100,
    games_dir: Annotated[Path | None, Option(help="Where the game is now, if not where it was played.")] = None,
    sandbox: SandboxName = "auto",
    totals_only: TotalsOnly = False,
    as_json: Json = False,
) -> None:
    """Take the paper's measurements of a run or a sweep."""
    from twin.cli.tables import print_figures, print_totals
    from twin.evals.metrics import measuring
    from twin.evals.metrics.figures import Measurements
    from twin.evals.sweeps.results import Played, Sweep, refresh

    def measure_run(run: Path) -> Measurements:
        measured = measuring.measure(run, untaken=untaken, sandbox=sandbox, games_dir=games_dir)
        name, note = ("a run", "") if totals_only else (run.resolve().name, f": {measured.untaken_note!r}")
        if measured.untaken_note:
            print(f"Measured {name}, except on actions never taken{note}", file=sys.stderr)
        elif run != folder:
            print(f"Measured {name}", file=sys.stderr)
        return measured

    if measuring.is_sweep(folder):
        refresh(folder)
        pooled = measuring.measure_sweep(folder, measure_run)
        totals, figures, correlation = pooled.totals, pooled.figures, pooled.goal_plan_correlation
        document = pooled.model_dump_json(indent=2, exclude={"runs"} if totals_only else None)
    else:
        run = measure_run(folder)
        totals, figures, correlation = Sweep.of([Played(**dict(run.result))], folder), run.figures, None
        document = run.model_dump_json(indent=2)
    if as_json:
        print(document)
    else:
        print_totals(totals)
        print_figures(figures, correlation)
