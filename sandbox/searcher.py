"""The host's end of search: plans and goal candidates."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from itertools import count
from typing import Literal

from twin.errors import BadInputError
from twin.frames import RESET, Action, unpack
from twin.goals import Candidate
from twin.limits import Limits
from twin.log import Log, reset_would_restart
from twin.probes import Probe, best_probe
from twin.sandbox.base import Message, Sandbox
from twin.sandbox.follower import MALFORMED, Follower, TwinFaultError
from twin.sandbox.portfolio import MAX_WORKERS, Portfolio
from twin.sandbox.search_results import MAX_PLAN, Reply, Search
from twin.version import Twin

__all__ = ["Search", "Searcher"]

LARGE_MEGABYTES = 150
SLACK_SECONDS = 5


class Searcher:
    def __init__(self, sandbox: Sandbox) -> None:
        self._followers = [Follower(sandbox, rewinds=True) for _ in range(MAX_WORKERS)]  # each starts when first asked
        self._attempts = count()
        self._megabytes: dict[int, float] = {}  # each worker's peak

    def plan(
        self, twin: Twin, log: Log, seconds: float | Limits, until: str | None = None, may_reset: bool = True
    ) -> Search:
        """A plan to the goal, or to where `until` holds. A RESET is planned only once all else is exhausted."""
        try:
            return self._plan(twin, log, _limits(seconds), until, may_reset and not reset_would_restart(log))
        except (TwinFaultError, BadInputError, *MALFORMED) as fault:
            return Search("error", note=str(fault)[:2000])
        finally:
            self._release_memory()

    def discover(
        self, twin: Twin, log: Log, seconds: float | Limits, ranking: Literal["claims", "signals"] = "claims"
    ) -> list[Candidate]:
        """Routes to states that could be wins, best first: by our claims, or by the paper's five signals."""
        limits = _limits(seconds)
        request: Message = {
            "op": "discover",
            "available": log[-1].available,
            "limits": asdict(limits),
            "ranking": ranking,
        }
        request["may_reset"] = not reset_would_restart(log)
        try:
            _, reply = self._followers[0].follow(twin, log, request, 2 * limits.seconds + SLACK_SECONDS)
            self._megabytes[0] = float(reply["megabytes"])
            return [
                Candidate(str(why)[:200], [Action.of(action) for action in actions[:MAX_PLAN]])
                for why, actions in reply["candidates"]
            ]
        except (TwinFaultError, *MALFORMED):
            return []
        finally:
            self._followers[0].forget()
            self._release_memory()

    def _plan(self, twin: Twin, log: Log, limits: Limits, until: str | None, may_reset: bool) -> Search:
        here = self._portfolio(twin, log, limits, until, after_reset=False)
        if here.plan or (until and here.goal_at_start):
            return self._result([here], here.plan)
        review, portfolios = here.review(), [here]
        probes = _probes(review, [])
        if here.exhausted and may_reset and all(probe.fatal for probe in probes):
            left = replace(limits, seconds=max(limits.seconds - here.spent, limits.seconds / 10))
            portfolios.append(again := self._portfolio(twin, log, left, until, after_reset=True))
            if again.plan or (until and again.goal_at_start):
                return self._result(portfolios, [RESET, *again.plan])
            probes += _probes(again.review(), [RESET])
        probe = best_probe(probes, log[-1].action)
        return replace(
            self._result(portfolios, []),
            outcome="exhausted" if here.exhausted else "budget",
            limit=None if portfolios[-1].exhausted else portfolios[-1].limit,
            probe=probe.actions if probe else [],
            reveals=probe.reveals if probe else 0,
            start=review.start,
            nearest=here.nearest,
            open_holes=review.open_holes[:50],
            reachable=unpack(review.reachable)[0] if review.reachable else None,
        )

    def _portfolio(self, twin: Twin, log: Log, limits: Limits, until: str | None, after_reset: bool) -> Portfolio:
        request = {"op": "plan", "attempt": next(self._attempts), "available": log[-1].available, "until": until}
        request |= {"limits": asdict(limits), "after_reset": after_reset}

        def ask(worker: int, task: Message) -> Reply:
            _, raw = self._followers[worker].follow(twin, log, request | task, limits.seconds + SLACK_SECONDS)
            reply = Reply.model_validate(raw)
            self._megabytes[worker] = reply.megabytes
            return reply

        portfolio = Portfolio(ask, limits)
        portfolio.begin()
        if not portfolio.plan and not (until and portfolio.goal_at_start):
            portfolio.search()
        return portfolio

    def _result(self, portfolios: list[Portfolio], plan: list[Action]) -> Search:
        first, last = portfolios[0], portfolios[-1]
        return Search(
            "found",
            plan,
            seconds=sum(portfolio.spent for portfolio in portfolios),
            states=first.states,
            megabytes=sum(self._megabytes.values()),
            note=next((reply.crash for reply in first.latest.values() if reply.crash), ""),
            shortest=last.shortest,
            chance_of_win=last.chance_of_win,
            found_by=last.found_by,
            goal_at_start=first.goal_at_start,
            solve=last.solve if plan else first.solve,
            seconds_by_strategy=_totals(portfolio.seconds for portfolio in portfolios),
            seconds_by_function=_totals(portfolio.seconds_by_function for portfolio in portfolios),
        )

    def _release_memory(self) -> None:
        """The first worker is kept for the next search, unless it has grown large."""
        for number, follower in enumerate(self._followers):
            if self._megabytes.pop(number, 0) > LARGE_MEGABYTES or number:
                follower.close()


def _limits(seconds: float | Limits) -> Limits:
    return seconds if isinstance(seconds, Limits) else Limits(seconds)


def _probes(review: Reply, prefix: list[Action]) -> list[Probe]:
    return [Probe(prefix + p.actions, p.wins, p.fatal, p.reveals) for p in review.probes if p.actions]


def _totals(tables: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """Largest first."""
    totals: dict[str, float] = {}
    for table in tables:
        for name, seconds in table.items():
            totals[name] = totals.get(name, 0) + seconds
    return dict(sorted(totals.items(), key=lambda item: -item[1])[:8])
