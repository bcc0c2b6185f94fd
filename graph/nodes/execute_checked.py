"""ExecuteChecked: the only node that sends actions."""

from typing import get_args

from twin.frames import Action
from twin.graph.run import Run
from twin.graph.sending import send
from twin.graph.state import State, verdict_covers
from twin.graph.step import report_progress
from twin.journal.entries import Purpose
from twin.journal.limits import action_limits
from twin.log import refusal

PURPOSES: tuple[Purpose, ...] = get_args(Purpose.__value__)


def execute_checked(state: State, run: Run) -> State:
    if not may_act(state, run):
        return {"plan": [], "did": "nothing: there is no clean verdict on this twin and log"}
    history, log, began = run.history, run.history.log, len(run.history.log)
    actions = [Action.of(action) for action in state.get("plan", [])][: max(action_limits(history)[0].left, 0)]
    predictions, _ = run.bench.predictor.predict(history.twin, log, actions)
    purpose: Purpose = next((purpose for purpose in PURPOSES if purpose == state.get("purpose")), "probe")
    ending = "as predicted"
    for action, prediction in zip(actions, predictions, strict=False):
        if refusal(action, log):
            break  # Plan meets the same refusal, and takes it to the author
        answer = send(run, action, purpose, prediction)
        report_progress(run, "ExecuteChecked")
        # A frame that was predicted exactly extends the clean replay by one, so the next action is covered too.
        if answer.cleared or answer.phase != "playing" or not history.playthrough.as_predicted:
            ending = "clearing the level" if answer.cleared else "losing" if answer.phase != "playing" else "surprised"
            break
        if prediction.outcomes:  # the replay is not clean again until the draw is recorded
            ending = "up to a draw"
            break
    return {"plan": [], "did": f"sent {len(log) - began} of {len(actions)} actions, {ending}"}


def may_act(state: State, run: Run) -> bool:
    """The gate again, against the journal and the sandbox, since a person can edit the state and jump here."""
    return verdict_covers(state, run.history) and run.bench.verdict().clean
