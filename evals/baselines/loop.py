"""The loop that all baselines share: ask the player for actions, and send them with no gate."""

from collections.abc import Callable
from functools import partial

from twin.authors.external import AwaitingCall
from twin.errors import StopRunError
from twin.evals.baselines.chance import random_action
from twin.frames import RESET, Action
from twin.graph.run import Run
from twin.graph.sending import send, settle
from twin.graph.step import report_progress
from twin.journal.copies import save_copies

type Player = Callable[[], Action | None]  # an action that may be sent, or None for a turn spent on thought


def play_baseline(run: Run) -> None:
    """Until the run stops. As with Twin, a lost attempt is followed by RESET."""
    player = _player(run)
    try:
        while True:
            settle(run)
            if run.history.log[-1].phase == "game_over":
                send(run, RESET, "reset")
            elif (action := player()) is not None:
                send(run, action, "goal")
            if run.on_progress:
                report_progress(run, run.settings.player)
    except StopRunError as cause:
        run.stop(cause)
    except AwaitingCall:
        save_copies(run.history)


def _player(run: Run) -> Player:
    if run.settings.player == "random":
        return partial(random_action, run.history, run.settings.seed)
    from twin.evals.baselines.models import ModelPlayer

    return ModelPlayer(run).next_action
