"""Which run a thread's state stands for: a new one, the one it names, or a fork of that."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from langgraph.config import get_config
from langgraph.runtime import Runtime

from twin.errors import BadInputError, StopRunError
from twin.graph import runs
from twin.graph.asking import context_of
from twin.graph.context import Context, Settings
from twin.graph.keeper import Keeper
from twin.graph.messages import hints_in
from twin.graph.run import Run
from twin.graph.state import Input, State
from twin.version import Twin

OUTSIDE_THE_GRAPH = "a baseline plays outside the graph: use `twin play` or `twin.play`"


class Threads:
    graph: Any  # the compiled graph, which knows each thread's past

    def __init__(self, schema: type[Settings], keeper: Keeper, settings: dict[str, Any]) -> None:
        self.schema, self.keeper, self.settings = schema, keeper, settings

    def opened(self, given: Input, state: State, runtime: Runtime[Any]) -> AbstractContextManager[Run]:
        """The run that new input asks for. Input that names no game and no run goes on with the thread's own."""
        return self._lent(runtime, partial(self._opened, given, state))

    def resumed(self, state: State, runtime: Runtime[Any]) -> AbstractContextManager[Run]:
        """The run of a thread in mid-play. A step that the run has moved past is taken again in a fork."""
        return self._lent(runtime, partial(self._resumed, state))

    @contextmanager
    def _lent(self, runtime: Runtime[Any], find: Callable[[Context], AbstractContextManager[Run]]) -> Iterator[Run]:
        if self.keeper.held:
            with self.keeper.lent(self.keeper.held) as run:
                yield run
            return
        context = context_of(runtime, self.schema, self.settings)
        try:
            with find(context) as run:
                yield run
        except BadInputError as error:
            error.args = (context.told(str(error)),)
            raise
        except StopRunError as error:
            error.reason = context.told(error.reason)
            error.args = error.status, error.reason
            raise

    @contextmanager
    def _opened(self, given: Input, state: State, context: Context) -> Iterator[Run]:
        twin = Twin(given.starting_twin) if given.starting_twin else None
        name = given.run_id or (None if given.game else state.get("run"))
        if name and not context.out and not runs.RUN_ID.fullmatch(name):
            raise BadInputError(f"run_id {name!r:.60} must be 1-100 letters, digits, dots, dashes and underscores")
        folder = context.out.resolve() if context.out else _folder(name or runs.new_name(), context)
        goes_on = name and runs.exists(folder, context.journal_url)
        if not (goes_on or given.game or "game" in context.objects) and hints_in(state.get("messages")):
            raise BadInputError("a message is a hint to a run's author, and there is no run: give a game with it")
        if not goes_on and context.player != "twin":
            raise BadInputError(OUTSIDE_THE_GRAPH)
        run = self.keeper.take(folder, context) if goes_on else runs.start(given.game or None, context, folder, twin)
        with self.keeper.lent(run):
            if run.history.player != "twin":
                raise BadInputError(OUTSIDE_THE_GRAPH)
            if goes_on:
                playing = run.history.opening.game_id.lower()
                if given.game and given.game.strip().lower() not in (playing, playing.partition("-")[0]):
                    raise BadInputError(f"run {run.name} plays {playing}, not {given.game!r:.60}")
                run.resume(context)
            run.supply(context)
            yield run

    @contextmanager
    def _resumed(self, state: State, context: Context) -> Iterator[Run]:
        name, seq = state.get("run"), state.get("seq")
        if not (name and isinstance(name, str) and isinstance(seq, int) and seq >= 0):
            raise BadInputError("this thread has no run yet: start at Observe")
        with self.keeper.lent(self.keeper.take(_folder(name, context), context)) as run:
            if run.history.player != "twin":
                raise BadInputError(OUTSIDE_THE_GRAPH)
            is_copy = state.get("thread", thread_id()) != thread_id()
            if not (is_copy or (seq < run.history.seq and self._went_further(name, seq))):
                run.follow(context)
                yield run  # if the state is behind, a crash lost its last steps, and it catches up
                return
            fork = runs.fork(run, seq)
        with self.keeper.lent(fork):
            fork.follow(context)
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
