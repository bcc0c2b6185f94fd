"""Which run a thread's state stands for: a new one, the one it names, or a fork of that."""

from langchain_core.runnables import RunnableConfig

from twin.errors import BadInputError
from twin.graph import runs
from twin.graph.context import Context
from twin.graph.run import Run
from twin.graph.state import Input, State
from twin.version import Twin


def thread_of(config: RunnableConfig) -> str:
    return str(config["configurable"].get("thread_id") or "")


def is_new_input(state: State) -> bool:
    return any(state.get(name) for name in Input.model_fields) or state.get("status") != "playing"


def open_run(state: State, context: Context) -> Run:
    """Input that names no game and no run goes on with the thread's own run, if it has one."""
    given = Input.of(state)
    Twin(given.starting_twin)  # one that is too large is refused before a run is made
    named = given.run_id or (None if given.game else state.get("run"))
    return runs.start(given.game or None, context, named)


def run_of(state: State, context: Context, config: RunnableConfig) -> Run:
    """A state that is behind its journal either lost a step in a crash, and catches up, or is a step taken again."""
    name, seq = state.get("run"), state.get("seq")
    if not (name and isinstance(name, str) and isinstance(seq, int) and seq >= 0):
        raise BadInputError("this thread has no run yet: start at Observe")
    run = runs.find(name, context)
    with run.exclusive():
        is_copy = state.get("thread", thread_of(config)) != thread_of(config)
        is_behind = run.history.last and seq < run.history.last.seq
        if is_copy or (is_behind and _thread_went_further(name, seq, config)):
            return runs.fork(run, seq, context)
    return run


def _thread_went_further(name: str, seq: int, config: RunnableConfig) -> bool:
    """By the last checkpoint that a node made. Those of an edit or a replay say nothing of what was played."""
    checkpointer = config["configurable"].get("__pregel_checkpointer")
    if checkpointer is None:
        return False
    thread = {"configurable": {"thread_id": thread_of(config), "checkpoint_ns": ""}}
    played = [
        saved.checkpoint["channel_values"] for saved in checkpointer.list(thread, filter={"source": "loop"}, limit=1)
    ]
    return any(values.get("run") != name or values.get("seq", -1) > seq for values in played)
