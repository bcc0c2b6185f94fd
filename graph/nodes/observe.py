"""Observe: opens the run, settles any action that a crash left open, and ends the run on a win or at a limit."""

from typing import Any

from langgraph.runtime import Runtime

from twin.graph.run import Run
from twin.graph.sending import settle
from twin.graph.state import BLANK, Input, State, edited_twin
from twin.graph.step import take_step
from twin.graph.threads import Threads


def observe(threads: Threads, state: State, runtime: Runtime[Any]) -> State:
    given = Input.of(state)
    with threads.opened(given, state, runtime) if given else threads.resumed(state, runtime) as run:
        start = BLANK.copy() if given and run.name != state.get("run") else State()
        if given and given.starting_twin and not run.has_had(given.starting_twin):
            start["twin"] = given.starting_twin  # as an edit, which Validate takes
        if given and edited_twin(state | start):
            start["verdict"] = None
        return start | take_step(run, state | start, _look)


def _look(_state: State, run: Run) -> State:
    settle(run)
    log = run.history.log
    return {"plan": [], "did": f"saw frame #{len(log) - 1}, on level {log[-1].level + 1}"}
