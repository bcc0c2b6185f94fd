"""Fills the templates. A report reads journals only: it runs no twin and no game, and its page asks for nothing."""

import base64
import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from twin.errors import BadInputError
from twin.evals.metrics.figures import (
    PAPER_CORRELATION,
    Figures,
    Measurements,
    goal_plan_correlation,
    measurements_of,
    with_saved_untaken,
)
from twin.evals.metrics.measuring import run_folder
from twin.evals.metrics.story import Story
from twin.evals.report.charts import RunRow, scatter
from twin.evals.report.run_data import has_twin, packed_run
from twin.evals.sweeps.folders import is_sweep
from twin.evals.sweeps.results import Sweep, grouped, mean, write
from twin.games.folders import PRACTICE, scan

FILENAME = "report.html"
PAGE = Path(__file__).parent / "page"
RUN_SCRIPTS = ("data.js", "boards.js", "timeline.js", "halts.js", "edits.js", "versions.js", "final.js", "player.js")


def render_run(folder: Path | str, journal_url: str | None = None) -> str:
    story = Story.read(folder, journal_url)
    return _run_page(story, _measured(story))


def render_sweep(folder: Path | str, with_runs: bool = False) -> str:
    """`with_runs` also writes each run's report in its own folder, and links to them."""
    sweep, rows = Sweep.read(folder), []
    for game in sweep.games:
        row = RunRow(game)
        if run := run_folder(Path(folder), game):
            try:
                story = Story.read(run)
            except BadInputError as damage:
                row.fault = str(damage)
            else:
                row.measured = _measured(story)
                if with_runs:
                    _write(run, _run_page(story, row.measured, in_sweep=True))
                    row.link = f"{run.name}/{FILENAME}"
        rows.append(row)
    by_game = grouped(sweep.games, lambda game: game.game_id)
    scores = {name: mean(game.score for game in seeds) or 0 for name, seeds in by_game.items()}
    rows.sort(key=lambda row: (-scores[row.game.game_id], row.game.game_id, row.game.seed))
    measured = [row.measured for row in rows if row.measured]
    return _render(
        "sweep",
        (),
        sweep=sweep,
        rows=rows,
        scatter=scatter(rows),
        reference=_reference(by_game),
        figures=Figures.pooled([run.figures for run in measured]),
        correlation=goal_plan_correlation(measured),
        paper_correlation=PAPER_CORRELATION,
    )


def write_report(folder: Path | str, journal_url: str | None = None) -> Path:
    """Of a run or a sweep, whichever the folder holds."""
    folder = Path(folder)
    if is_sweep(folder):
        return _write(folder, render_sweep(folder, with_runs=True))
    story, above = Story.read(folder, journal_url), folder.resolve().parent
    in_sweep = is_sweep(above) and (above / FILENAME).is_file()
    return _write(folder, _run_page(story, _measured(story), in_sweep))


def _measured(story: Story) -> Measurements:
    return with_saved_untaken(measurements_of(story), story.journal.folder)


def _run_page(story: Story, measured: Measurements, in_sweep: bool = False) -> str:
    return _render(
        "run",
        RUN_SCRIPTS,
        **dict(measured),
        story=story,
        packed=packed_run(story),
        has_twin=has_twin(story),
        reference=_reference([story.opening.game_id]),
        sweep_link=f"../{FILENAME}" if in_sweep else "",
    )


def _reference(game_ids: Iterable[str]) -> str:
    """What to call the counts that actions are compared with. A practice game's come from its shortest solution."""
    practice = {listing.id for listing in scan(PRACTICE)[0]}
    return "humans" if practice.isdisjoint(game_ids) else "the baseline"


def _render(name: str, scripts: tuple[str, ...], **values: Any) -> str:
    script = "\n".join((PAGE / file).read_text(encoding="utf-8") for file in scripts)
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = _environment().get_template(f"{name}.html").render(values, script=script, script_hash=script_hash)
    return page.encode(errors="replace").decode()  # a twin may hold half a surrogate pair


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(PAGE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": _number, "dollars": _dollars, "duration": _duration}
    return environment


def _number(value: float | None, places: int = 1) -> str:
    return "-" if value is None else f"{value:,.{places}f}".removesuffix(".0")


def _dollars(value: float | None) -> str:
    return "-" if value is None else f"${value:,.{3 if 0 < value < 0.1 else 2}f}"


def _duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds < 120 else ("min", 60) if seconds < 7200 else ("h", 3600)
    return f"{_number(seconds / size)} {unit}"


def _write(folder: Path, page: str) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)  # a run in Postgres may have been played on another machine
        write(folder / FILENAME, page)
    except OSError as error:
        raise BadInputError(f"cannot write {folder / FILENAME}: {error.strerror}") from None
    return folder / FILENAME
