"""Observe: settles any action that a crash left open, and ends the run on a win or a spent budget."""

from twin.errors import StopRunError
from twin.frames import Action
from twin.graph.nodes.execute_checked import record_answer
from twin.graph.run import Run
from twin.graph.state import State


def observe(run: Run, _state: State) -> State:
    history = run.history
    if history.claim:
        with run.awaiting_answer():
            record_answer(run, run.game.recover(Action.of(history.claim["action"]), history.log))
    if history.log[-1].phase == "won":
        raise StopRunError("won", "")
    if run.actions_left() <= 0:
        raise StopRunError("budget", "the action limit is reached: raise --max-actions or --max-level-actions")
    return {"plan": []}
