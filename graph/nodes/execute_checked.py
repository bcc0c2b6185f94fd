"""ExecuteChecked: the only place where an action is sent."""

from typing import get_args

from twin.authors.routes import check_sendable
from twin.errors import BadInputError
from twin.frames import Action, digest, pack
from twin.graph.run import Run
from twin.graph.state import State, verdict_is_clean
from twin.graph.step import report_progress
from twin.journal.history import Purpose
from twin.log import Transition


def execute_checked(run: Run, state: State) -> State:
    if not may_act(run, state):
        return {"plan": []}
    history, log = run.history, run.history.log
    actions = [Action.of(action) for action in state.get("plan", [])][: max(run.actions_left(), 0)]
    predictions, _ = run.bench.predictor.predict(history.twin, log, actions)
    purpose = state.get("purpose") if state.get("purpose") in get_args(Purpose.__value__) else "probe"
    game = run.game  # rebuilt before the claim, so that a failure here leaves no action in doubt
    for action, prediction in zip(actions, predictions, strict=False):
        try:
            check_sendable(action, log)
        except BadInputError:
            break  # Plan meets the same refusal, and takes it to the author
        expected = {"frame": pack([prediction.frame]), "goal": prediction.goal, "game_over": prediction.game_over}
        grounds = {"twin": history.twin.id, "head": history.head, "purpose": purpose}
        with run.awaiting_answer():
            history.record("claim", n=len(log), action=action.as_list(), **expected, **grounds)
            answer = game.act(action, log)
            record_answer(run, answer)
        report_progress(run, "ExecuteChecked")
        # A frame that was predicted exactly extends the clean replay by one, so the next action is covered too.
        if answer.digest != digest(prediction.frame) or answer.cleared or answer.phase != "playing":
            break
    return {"plan": []}


def may_act(run: Run, state: State) -> bool:
    """The gate again, against the journal and the sandbox, since a person can edit the state and jump here."""
    history = run.history
    current = (state.get("twin_id"), state.get("head")) == (history.twin.id, history.head) and not history.claim
    return verdict_is_clean(state) and current and run.bench.verdict().clean


def record_answer(run: Run, answer: Transition) -> None:
    session = run.game.session()
    changed = {} if session == run.history.session else {"session": session}
    run.history.record("answer", transition=answer.to_json(), **changed)
