"""Measures a run or a sweep, and saves the figures in its folder."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from twin.errors import BadInputError, StopRunError
from twin.evals.metrics.figures import (
    FILENAME,
    FORMAT,
    Figures,
    Measurements,
    goal_plan_correlation,
    measurements_of,
    with_saved_untaken,
)
from twin.evals.metrics.story import Story
from twin.evals.sweeps.folders import is_sweep as is_sweep
from twin.evals.sweeps.results import Played, Sweep, Totals, write
from twin.journal.storage import FILENAME as JOURNAL

SAMPLES, MAX_SAMPLES = 100, 10_000


class SweepMeasurements(BaseModel):
    format: int = FORMAT
    totals: Totals
    figures: Figures
    goal_plan_correlation: float | None = None
    runs: list[Measurements]


def measure(
    folder: Path | str,
    *,
    untaken: int = SAMPLES,
    sandbox: str = "auto",
    games_dir: Path | None = None,
    journal_url: str | None = None,
) -> Measurements:
    """`untaken` is how many actions never taken to try. With 0, no twin and no game is run."""
    if not 0 <= untaken <= MAX_SAMPLES:
        raise BadInputError(f"untaken must be from 0 to {MAX_SAMPLES:,}, not {untaken}")
    story, folder = Story.read(folder, journal_url), Path(folder)
    measured = with_saved_untaken(measurements_of(story), folder)
    figures = measured.figures
    if untaken and figures.predicted.of:
        from twin.evals.metrics.untaken import measure_untaken

        try:
            figures.predicted_untaken, figures.error_cells = measure_untaken(story, untaken, sandbox, games_dir)
            measured.untaken_note = ""
        except (BadInputError, StopRunError) as cause:  # a game that is gone or random spoils no other figure
            if isinstance(cause, BadInputError) and games_dir:
                raise
            measured.untaken_note = "" if figures.predicted_untaken.of else str(cause)
    _save(folder, measured)
    return measured


def measure_sweep(folder: Path | str, measure_run: Callable[[Path], Measurements] = measure) -> SweepMeasurements:
    sweep, folder = Sweep.read(folder), Path(folder)
    runs = [measure_run(run) for game in sweep.games if game.head and (run := run_folder(folder, game))]
    measured = SweepMeasurements(
        totals=sweep.totals(),
        figures=Figures.pooled([run.figures for run in runs]),
        goal_plan_correlation=goal_plan_correlation(runs),
        runs=runs,
    )
    _save(folder, measured)
    return measured


def run_folder(sweep_folder: Path, game: Played) -> Path | None:
    """By name, since the sweep may have been moved. A game that never opened has none."""
    folder = game.run and sweep_folder / game.run.name
    return folder if folder and (folder / JOURNAL).is_file() else None


def _save(folder: Path, measured: BaseModel) -> None:
    with suppress(OSError):  # a read-only run can still be measured
        write(folder / FILENAME, measured.model_dump_json(indent=2))
