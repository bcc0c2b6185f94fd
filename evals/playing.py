"""Plays one game in this process."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from twin.graph import runs
from twin.graph.context import Context
from twin.graph.run import Listener as Listener
from twin.graph.run import Run
from twin.journal.result import Result, result_of

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

type Config = RunnableConfig | None


def play(game: Any = None, *, on_progress: Listener | None = None, config: Config = None, **settings: Any) -> Result:
    """Plays a game, or a practice game, until it stops. The settings are those of `twin.graph.Context`.

    `game`, `model` and `author` each take a name, an object or an import path. `config` holds callbacks and tags.
    """
    with runs.start(game, Context.of(**settings)) as run:
        return play_on(run, on_progress, config)


def resume(
    folder: Path | str, *, on_progress: Listener | None = None, config: Config = None, **settings: Any
) -> Result:
    """Goes on after a stop or a crash, with the run's own settings except those given."""
    context = Context.of(**settings)
    with runs.find(folder, context.journal_url) as run:
        run.resume(context)
        return play_on(run, on_progress, config)


def play_on(run: Run, on_progress: Listener | None = None, config: Config = None) -> Result:
    """Needs no checkpointer: the journal is all that a later process needs."""
    from langchain_core.runnables import RunnableLambda

    from twin.evals.baselines import play_baseline
    from twin.graph.builder import build
    from twin.graph.keeper import Keeper

    # Not through the custom stream, which moves nodes to another thread, where Ctrl-C cannot reach them.
    run.on_progress = on_progress
    if run.history.player == "twin":
        build(keeper=Keeper(run)).invoke({"run_id": run.name}, config)
    else:
        with run.worded():
            traced: RunnableLambda[str, None] = RunnableLambda(lambda _: play_baseline(run), name=run.history.player)
            traced.invoke(run.name, config)
    return result_of(run.history)
