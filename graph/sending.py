"""The one way to the game: an action is claimed in the journal, then sent, and then its answer is stored."""

import time
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from twin.errors import StopRunError
from twin.frames import Action, pack
from twin.graph.interrupts import uninterrupted
from twin.graph.run import Run
from twin.journal.entries import Answer, Claim, Purpose
from twin.journal.limits import action_limits
from twin.log import Transition
from twin.sandbox.predictor import Prediction


def send(run: Run, action: Action, purpose: Purpose, prediction: Prediction | None = None) -> Transition:
    """Only a baseline sends with no prediction."""
    history, game = run.history, run.game  # rebuilt before the claim, so that a failure leaves no action in doubt
    claim = Claim(len(history.log), action, purpose, history.playthrough.head)
    if prediction:
        frame, twin = pack([prediction.frame]), history.twin.id
        claim = replace(claim, twin=twin, frame=frame, goal=prediction.goal, game_over=prediction.game_over)
        claim = replace(claim, outcomes=list(prediction.outcomes) or None)
    with _until_answered(run):
        history.record(claim)
        return _store(run, game.act(action, history.log))


def settle(run: Run) -> None:
    """Gets the answer to an action that a crash left open. Raises `StopRunError` if the run is won or at a limit."""
    history = run.history
    if claim := history.playthrough.claim:
        with _until_answered(run):
            _store(run, run.game.recover(claim.action, history.log))
    if history.log[-1].phase == "won":
        counted, levels = history.log[-1].level, history.opening.levels
        short = f"the game declared a win with {counted} of its {levels} levels counted, and is scored on those"
        raise StopRunError("won", short if counted < levels else "")
    if (limit := action_limits(history)[0]).left <= 0:
        raise StopRunError(
            "budget", f"{limit.scope} has reached its limit of {limit.actions} actions: raise {limit.flag}"
        )
    check_clock(run)


def check_clock(run: Run) -> None:
    limit, standing = run.settings.max_seconds, run.history.standing
    if limit is not None and standing.seconds + time.time() - standing.clock >= limit:
        raise StopRunError("budget", f"the game has reached its limit of {limit:g} seconds: raise --max-seconds")


def _until_answered(run: Run) -> AbstractContextManager[None]:
    """An online game answers only once, so Ctrl-C waits. A local game can be asked again."""
    return uninterrupted() if run.settings.online else nullcontext()


def _store(run: Run, answer: Transition) -> Transition:
    session = run.game.session()
    run.history.record(Answer(answer, None if session == run.history.playthrough.session else session))
    run.history.journal.keep_secrets(run.game.secrets())
    return answer
