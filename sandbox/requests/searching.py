"""Requests for plans and goal candidates."""

import gc
import math
import signal
from functools import cache

from twin import goals
from twin.attempt import MEMORY_SHARES, Attempt
from twin.contract import Hook, run_source
from twin.frames import Action
from twin.limits import Limits, Memory, Timer, peak_megabytes
from twin.planner import Planner
from twin.sandbox.requests.session import Message, session
from twin.sandbox.worker import capacity
from twin.script import cues_of

_attempts: dict[int, Attempt] = {}  # only the latest, by the host's number for it


@cache
def _planner() -> Planner:
    return Planner(session.twin)


def plan(request: Message) -> Message:
    """One task of a search: to begin it, to give a strategy a turn, or to review its failure."""
    _prepare(request)
    timer, number, free = Timer(math.inf), request["attempt"], capacity.current
    if number not in _attempts:
        _clear_memory()
        limits, target = Limits(**request["limits"]), _target(request["until"])
        _attempts[number] = Attempt(_planner(), request["available"], limits, target, request["after_reset"])
    attempt, task = _attempts[number], request["task"]
    if task == "begin":
        reply = attempt.begin(request["seconds"])
    elif task == "review":
        reply = attempt.review()
    else:
        reply = attempt.turn(task, request["seconds"], [*map(Action.of, request["best"])], free.megabytes)
    return reply | {"seconds": timer.spent(), "megabytes": peak_megabytes(), "cores": free.cores}


def discover(request: Message) -> Message:
    _prepare(request)
    _clear_memory()
    megabytes = peak_megabytes() + MEMORY_SHARES["exact"] * capacity.current.megabytes
    space = _planner().space(request["available"], Limits(**request["limits"]), megabytes)
    rank = goals.five_signals if request["ranking"] == "signals" else goals.discover
    return {
        "candidates": rank(_planner(), _planner().trail.script, space, request["may_reset"]),
        "megabytes": peak_megabytes(),
    }


def _prepare(request: Message) -> None:
    Memory.is_short = False
    signal.signal(signal.SIGUSR1, lambda *_: setattr(Memory, "is_short", True))  # sent by the supervisor
    _planner().follow(cues_of(request["script"]), request["start"])


def _clear_memory() -> None:
    """Garbage is collected only between searches, since a search makes millions of objects and no cycles."""
    _attempts.clear()
    gc.collect(0)  # everything made since the last search is still in the youngest generation
    gc.disable()


def _target(until: str | None) -> Hook | None:
    if not until:
        return None
    run_source(f"_target = lambda s: (\n{until}\n)", "scratch.py", session.twin.namespace)
    return session.twin.adapt(session.twin.namespace["_target"])


OPERATIONS = (plan, discover)
