"""Which run a thread's state stands for: a new one, the one it names, or a fork of that."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from langgraph.config import get_config
from langgraph.runtime import Runtime

from twin.errors import BadInputError
from twin.graph import runs
from twin.graph.context import Context, Settings, context_of
from twin.graph.keeper import Keeper
from twin.graph.run import Run
from twin.graph.state import Input, State
from twin.version import Twin


class Threads:
    graph: Any  # the compiled graph, which knows each thread's past

    def __init__(self, schema: type[Settings], keeper: Keeper) -> None:
        self.schema, self.keeper = schema, keeper

    @contextmanager
    def opened(self, given: Input, state: State, runtime: Runtime[Any]) -> Iterator[Run]:
        """The run that new input asks for. Input that names no game and no run goes on with the thread's own."""
        context = context_of(runtime.context or self.schema())
        twin = Twin(given.starting_twin) if given.starting_twin else None
        name = given.run_id or (None if given.game else state.get("run"))
        if name and not context.out and not runs.RUN_ID.fullmatch(name):
            raise BadInputError(f"run_id {name!r:.60} must be 1-100 letters, digits, dots, dashes and underscores")
        folder = context.out.resolve() if context.out else _folder(name or runs.new_name(), context)
        goes_on = name and runs.exists(folder, context.journal_url)
        run = (
            self.keeper.take(folder, context.journal_url)
            if goes_on
            else runs.start(given.game or None, context, folder, twin)
        )
        with self.keeper.lent(run):
            run.supply(context)
            if run.history.player != "twin":
                raise BadInputError("a baseline plays outside the graph: use `twin play` or `twin.play`")
            if goes_on and run is not self.keeper.held:
                playing = run.history.opening.game_id.lower()
                if given.game and given.game.strip().lower() not in (playing, playing.partition("-")[0]):
                    raise BadInputError(f"run {run.name} plays {playing}, not {given.game!r:.60}")
                run.resume(context)
            yield run

    @contextmanager
    def resumed(self, state: State, runtime: Runtime[Any]) -> Iterator[Run]:
        """The run of a thread in mid-play. A step that the run has moved past is taken again in a fork."""
        context, name, seq = context_of(runtime.context or self.schema()), state.get("run"), state.get("seq")
        if not (name and isinstance(name, str) and isinstance(seq, int) and seq >= 0):
            raise BadInputError("this thread has no run yet: start at Observe")
        with self.keeper.lent(self.keeper.take(_folder(name, context), context.journal_url)) as run:
            run.supply(context)
            is_copy = state.get("thread", thread_id()) != thread_id()
            if not (is_copy or (seq < run.history.seq and self._went_further(name, seq))):
                yield run  # if the state is behind, a crash lost its last steps, and it catches up
                return
            fork = runs.fork(run, seq)
        with self.keeper.lent(fork):
            yield fork

    def _went_further(self, name: str, seq: int) -> bool:
        """By the last checkpoint that a node made. Those of an edit or a replay say nothing of what was played."""
        own = get_config()["configurable"]
        thread = {**own, "checkpoint_ns": own["checkpoint_ns"].rpartition("|")[0], "checkpoint_id": None}
        try:
            played = list(self.graph.get_state_history({"configurable": thread}, filter={"source": "loop"}, limit=1))
        except ValueError:  # there is no checkpointer
            return False
        return any(step.values.get("run") != name or step.values.get("seq", -1) > seq for step in played)


def thread_id() -> str:
    return str(get_config()["configurable"].get("thread_id") or "")


def _folder(name: str, context: Context) -> Path:
    folder = context.root / name
    if folder.name != name or name == "..":
        raise BadInputError(f"{name!r:.60} is not a run's name")
    return folder
