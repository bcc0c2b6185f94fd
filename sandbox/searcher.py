"""The host's end of search: plans and goal candidates."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Literal

from twin.frames import Action, Grid, unpack
from twin.goals import Candidate
from twin.log import Log, reset_would_restart
from twin.sandbox.base import Message, Sandbox
from twin.sandbox.follower import MALFORMED, Follower, TwinFaultError
from twin.version import Twin

FALLBACK_DELAY = 2.0  # most exact searches end sooner, and then need no second core
EXACT_MEGABYTES, FALLBACK_MEGABYTES = 1200, 500
LARGE_MEGABYTES = 150
MAX_PLAN = 5000
SLACK_SECONDS = 5
UNSAID: Message = {"plan": [], "probe": [], "states": 0, "megabytes": 0, "crash": None, "reachable": None}


@dataclass(frozen=True)
class Search:
    outcome: Literal["found", "exhausted", "budget", "error"]
    plan: list[Action] = field(default_factory=list)
    probe: list[Action] = field(default_factory=list)  # the way to a step that the twin marks unknown
    seconds: float = 0.0
    states: int = 0
    megabytes: float = 0.0
    note: str = ""
    reachable: Grid | None = None  # 1 where a state that was reached differs from the current frame


class Searcher:
    def __init__(self, sandbox: Sandbox) -> None:
        self._exact, self._fallback = Follower(sandbox), Follower(sandbox)

    def plan(self, twin: Twin, log: Log, seconds: float, until: str | None = None, may_reset: bool = True) -> Search:
        """A shortest plan to the goal, or to where `until` holds. If time runs out, whatever best-first has found."""
        request = {**_request("plan", log, may_reset), "until": until}
        settled = threading.Event()

        def fall_back() -> Search | None:
            if seconds <= FALLBACK_DELAY or settled.wait(FALLBACK_DELAY):
                return None
            budget = {"exact": False, "seconds": seconds - FALLBACK_DELAY, "megabytes": FALLBACK_MEGABYTES}
            return _search(self._fallback, twin, log, request | budget)

        with ThreadPoolExecutor(1) as pool:
            fallback = pool.submit(fall_back)
            try:
                budget = {"exact": True, "seconds": seconds, "megabytes": EXACT_MEGABYTES}
                exact = _search(self._exact, twin, log, request | budget)
                other = fallback.result() if exact.outcome == "budget" else None
            finally:
                settled.set()
                while not wait([fallback], timeout=0.02).done:  # it may be just starting its worker
                    self._fallback.close()
                self._fallback.close()
        return other if other and other.outcome in ("found", "exhausted") else exact

    def discover(self, twin: Twin, log: Log, seconds: float, five_signals: bool = False) -> list[Candidate]:
        request = _request("discover", log, True) | {"seconds": seconds, "megabytes": EXACT_MEGABYTES}
        try:
            _, reply = self._exact.follow(
                twin, log, request | {"five_signals": five_signals}, 2 * seconds + SLACK_SECONDS
            )
            return [Candidate(str(why)[:200], _actions(actions)) for why, actions in reply["candidates"]]
        except (TwinFaultError, *MALFORMED):
            return []
        finally:
            self._exact.forget()


def _request(op: str, log: Log, may_reset: bool) -> Message:
    may_reset = may_reset and not reset_would_restart(log)
    return {"op": op, "available": log[-1].available, "may_reset": may_reset}


def _search(follower: Follower, twin: Twin, log: Log, request: Message) -> Search:
    try:
        _, reply = follower.follow(twin, log, request, request["seconds"] + SLACK_SECONDS)
        reply = UNSAID | reply
        if reply["megabytes"] > LARGE_MEGABYTES:
            follower.forget()  # the memory budget reads a process's peak
        outcomes: dict[str, Literal["found", "exhausted", "budget"]]
        outcomes = {"found": "found", "exhausted": "exhausted", "budget": "budget"}
        return Search(
            outcomes[reply["outcome"]],
            _actions(reply["plan"]),
            _actions(reply["probe"]),
            float(reply["seconds"]),
            int(reply["states"]),
            float(reply["megabytes"]),
            "\n".join(filter(None, (reply["note"], reply["crash"])))[:2000],
            unpack(reply["reachable"])[0] if reply["reachable"] else None,
        )
    except (TwinFaultError, *MALFORMED) as fault:
        return Search("error", note=str(fault))


def _actions(raw: list[list[int]]) -> list[Action]:
    return [Action.of(action) for action in raw[:MAX_PLAN]]
