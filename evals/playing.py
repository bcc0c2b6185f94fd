"""Plays one game in this process."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from twin.graph import runs
from twin.graph.context import Context
from twin.graph.interrupts import unwinding_on_termination
from twin.graph.result import Result, result_of
from twin.graph.run import Listener as Listener
from twin.graph.run import Run


def play(game: str | None = None, *, on_progress: Listener | None = None, **settings: Any) -> Result:
    """Plays a game, or a practice game, until it stops. The settings are those of `graph.Context`."""
    with holding(runs.start(game, Context.of(**settings))) as run:
        return play_on(run, on_progress)


def resume(folder: Path | str, *, on_progress: Listener | None = None, **settings: Any) -> Result:
    """Goes on after a stop or a crash, with the run's own settings except those given."""
    with resuming(folder, **settings) as run:
        return play_on(run, on_progress)


@contextmanager
def resuming(folder: Path | str, **settings: Any) -> Iterator[Run]:
    context = Context.of(**settings, out=folder)
    with holding(find(folder, context.journal_url)) as run:
        with run.exclusive():
            run.resume(context)
        yield run


def find(folder: Path | str, journal_url: str | None = None) -> Run:
    return runs.find(Path(folder).resolve().name, Context.of(out=folder, journal_url=journal_url))


@contextmanager
def holding(run: Run) -> Iterator[Run]:
    """Keeps other processes off the run between nodes too, and frees its sandbox however play ends."""
    with unwinding_on_termination():
        try:
            with run.journal.locked():
                run.catch_up()
                yield run
        finally:
            if not run.journal.held:
                runs.close(run)


def play_on(run: Run, on_progress: Listener | None = None) -> Result:
    """Needs no checkpointer: the journal is all that a later process needs."""
    from twin.evals.baselines import play_baseline
    from twin.graph import graph

    # Not through the custom stream, which moves nodes to another thread, where Ctrl-C cannot reach them.
    run.on_progress = on_progress
    if run.settings.player == "twin":
        graph.invoke({"run_id": run.folder.name}, context=Context.of(out=run.folder, journal_url=run.journal.url))
    else:
        play_baseline(run)
    return result_of(run.history)
