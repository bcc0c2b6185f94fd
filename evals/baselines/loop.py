"""The loop that all baselines share: ask the player for actions, and send them with no gate."""

from collections.abc import Callable
from functools import partial

from twin.authors.routes import check_sendable
from twin.errors import BadInputError, StopRunError
from twin.evals.baselines.chance import random_action
from twin.frames import RESET, Action
from twin.graph.nodes.execute_checked import record_answer
from twin.graph.nodes.observe import observe
from twin.graph.run import Run
from twin.graph.step import report_progress
from twin.journal.history import Purpose

type Player = Callable[[], Action | None]  # None is a turn spent on thought


def play_baseline(run: Run) -> None:
    """Until the run stops. As with Twin, a lost attempt is followed by RESET."""
    history, player = run.history, _player(run)
    while True:
        with run.exclusive():
            try:
                observe(run, {})
                if history.log[-1].phase == "game_over":
                    _send(run, RESET, "reset")
                elif (action := player()) is not None:
                    _send(run, action, "goal")
            except StopRunError as cause:
                run.stop(cause)
                return
            if run.on_progress:
                report_progress(run, run.settings.player)


def _player(run: Run) -> Player:
    if run.settings.player == "random":
        return partial(random_action, run.history, run.settings.seed)
    from twin.evals.baselines.models import CodingAgent, DirectPlayer

    return (CodingAgent if run.settings.player == "coding" else DirectPlayer)(run).next_action


def _send(run: Run, action: Action, purpose: Purpose) -> None:
    history, game = run.history, run.game
    try:
        check_sendable(action, history.log)
    except BadInputError as refusal:
        raise StopRunError("blocked", str(refusal)) from None
    with run.awaiting_answer():
        history.record("claim", n=len(history.log), action=action.as_list(), head=history.head, purpose=purpose)
        record_answer(run, game.act(action, history.log))
