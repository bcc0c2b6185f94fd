"""`twin play`, `twin resume` and `twin export`."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from twin.cli.options import Json, RunFolder

if TYPE_CHECKING:
    from twin.graph.run import Run


def play(
    game: Annotated[
        str | None, Argument(help="A game's id, gym:ID, or your own as MODULE:NAME. Default: a practice game.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="RUN", help="The run's folder. Default: a new one in runs/.")] = None,
    as_json: Json = False,
    **settings: Any,
) -> None:
    """Play one game."""
    _warm_up(settings)
    from twin.graph import runs
    from twin.graph.context import Context

    with runs.start(game, Context.of(**settings, out=out)) as run:
        if settings["twin"] and (error := run.bench.verdict().error):  # an author would replace it without a word
            print(f"{settings['twin']} fails, so it goes to the author: {' '.join(error.split())}", file=sys.stderr)
        _watch(run, as_json)


def resume(folder: RunFolder, as_json: Json = False, **settings: Any) -> None:
    """Continue a run after a stop or a crash."""
    _warm_up(settings)
    from twin.evals.sweeps.results import refresh
    from twin.graph import runs
    from twin.graph.context import Context

    context = Context.of(**settings)
    with runs.find(folder) as run:
        run.resume(context)
        try:
            _watch(run, as_json)
        finally:
            refresh(run.folder.parent)  # the run may be one of a sweep's


def export(folder: RunFolder) -> None:
    """Print a run as a toolkit JSONL recording."""
    from twin.games.recordings import recording_lines
    from twin.graph import runs

    history = runs.read(folder)
    for line in recording_lines(history.opening.game_id, history.opening.levels, history.log):
        print(line)


def _warm_up(settings: dict[str, Any]) -> None:
    """A local game's process loads while this one does."""
    if not (settings.get("online") or settings.get("competition")):
        from twin.games.process import warm_up

        warm_up()


def _watch(run: "Run", as_json: bool) -> None:
    from twin.cli.live import progress_view
    from twin.evals.playing import play_on

    settings, folder = run.settings, shlex.quote(str(run.folder))
    author = f"model ({settings.model})" if settings.author == "model" else settings.author
    who = f"author {author}" if settings.player == "twin" else f"{settings.player} baseline"
    print(f"Playing {run.history.opening.game_id}: {who}, sandbox {settings.sandbox}", file=sys.stderr)
    try:
        with progress_view() as show:
            result = play_on(run, show)
    except KeyboardInterrupt:
        print(f"Interrupted. Continue with: twin resume {folder}", file=sys.stderr)
        raise Exit(130) from None
    if as_json:
        print(result.model_dump_json(indent=2))
    else:
        score = "" if result.score is None else f", score {result.score:.1f}"
        print(
            f"{result.status}: {result.levels_completed} of {result.levels} levels in {result.actions} actions{score}"
        )
        if result.starting_twin:
            print(f"It started from the given twin {result.starting_twin}.")
        if result.predicted_share is not None:
            print(f"The twin predicted {result.predicted_share:.0%} of the cells that changed on first-seen steps.")
        if result.chance_bits:
            print(f"It put {result.chance_bits:,.0f} bits down to chance.")
        if result.memorised_cells:
            print(f"It only memorised {result.memorised_cells:,} cells.")
        next_step = {"won": "report", "waiting": "tool"}.get(result.status, "resume")
        print(*filter(None, [result.reason, f"Next: twin {next_step} {folder}"]), sep="\n")
    if result.status == "error":
        if as_json:
            print(f"twin: {result.reason}", file=sys.stderr)
        raise Exit(1)
