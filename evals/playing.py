"""Plays one game in this process."""

from pathlib import Path
from typing import Any

from twin.graph import runs
from twin.graph.context import Context
from twin.graph.run import Listener as Listener
from twin.graph.run import Run
from twin.journal.result import Result, result_of


def play(game: str | None = None, *, on_progress: Listener | None = None, **settings: Any) -> Result:
    """Plays a game, or a practice game, until it stops. The settings are those of `twin.graph.Context`."""
    with runs.start(game, Context.of(**settings)) as run:
        return play_on(run, on_progress)


def resume(folder: Path | str, *, on_progress: Listener | None = None, **settings: Any) -> Result:
    """Goes on after a stop or a crash, with the run's own settings except those given."""
    context = Context.of(**settings)
    with runs.find(folder, context.journal_url) as run:
        run.resume(context)
        return play_on(run, on_progress)


def play_on(run: Run, on_progress: Listener | None = None) -> Result:
    """Needs no checkpointer: the journal is all that a later process needs."""
    from twin.evals.baselines import play_baseline
    from twin.graph.builder import build
    from twin.graph.keeper import Keeper

    # Not through the custom stream, which moves nodes to another thread, where Ctrl-C cannot reach them.
    run.on_progress = on_progress
    if run.history.player == "twin":
        context = Context.of(out=run.folder, journal_url=run.journal.url)
        build(Context, keeper=Keeper(run)).invoke({"run_id": run.name}, context=context)
    else:
        play_baseline(run)
    return result_of(run.history)
