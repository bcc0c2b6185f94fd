"""The anytime planner's policy: which strategies get the next share of the CPU budget, and when to stop.

Strategies take turns in rounds, and learn of each other's plans only between rounds. So the number of cores decides
how long a search takes, and not what it finds.
"""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from twin.frames import Action
from twin.limits import Limit, Limits
from twin.sandbox.base import Message
from twin.sandbox.follower import TwinFaultError
from twin.sandbox.search_results import Nearest, Reply, Solve, Strategy

SOLVE_SHARE = 0.75
OPENING_SHARE, LONGEST_OPENING = 0.07, 1.0  # most exact searches end within this, and then nothing else is started
ROUND_SHARE, LONGEST_ROUND = 0.1, 3.0
PATIENCE = 0.3  # of the budget, for a shorter plan
LEAST_TURN = 0.005
MAX_WORKERS = 4  # no more strategies than this run in one round

type Ask = Callable[[int, Message], Reply]  # sends a task to the worker with this number


class Portfolio:
    def __init__(self, ask: Ask, limits: Limits) -> None:
        self._ask, self._limits = ask, limits
        self.plan: list[Action] = []
        self.found_by: Strategy | None = None
        self.solve: Solve | None = None
        self.nearest: Nearest | None = None
        self.goal_at_start = False
        self.chance_of_win: float | None = None
        self.states = 0
        self.latest: dict[str, Reply] = {}
        self.seconds: defaultdict[str, float] = defaultdict(float)
        self.seconds_by_function: defaultdict[str, float] = defaultdict(float)
        self._homes: dict[Strategy, int] = {"exact": 0}  # a strategy's place is kept in one worker
        self._cores = 1
        self._last_gain = 0.0

    @property
    def spent(self) -> float:
        return sum(self.seconds.values())

    @property
    def shortest(self) -> bool:
        return bool(self.plan) and "exact" in self.latest and self.latest["exact"].shortest

    @property
    def exhausted(self) -> bool:
        return not self.plan and self.latest["exact"].ending == "exhausted"

    @property
    def limit(self) -> Limit:
        """The limit that ended the exact search."""
        ending = self.latest["exact"].ending
        return ending if ending in ("memory", "nodes", "depth") else "time"

    def begin(self) -> None:
        seconds = SOLVE_SHARE * self._limits.seconds
        try:
            reply = self._ask(0, {"task": "begin", "seconds": seconds})
        except TwinFaultError as fault:
            # Only `solve` can have broken the worker if it starts well without it.
            reply = self._ask(0, {"task": "begin", "seconds": 0})
            timed_out = "time" in str(fault).partition("\n")[0].lower()
            reply.solve = Solve("timed_out" if timed_out else "raised", seconds, str(fault))
        self.goal_at_start, self.solve = reply.goal_at_start, reply.solve
        if reply.solve:
            reply.samples, reply.seconds = {"solve": 1}, reply.solve.seconds
            self._record("solve", reply)
        elif reply.tried_policy:
            self.chance_of_win = reply.chance_of_win
            self._record("policy", reply)

    def search(self) -> None:
        budget = self._limits.seconds
        self._round({"exact": min(OPENING_SHARE * budget, LONGEST_OPENING)})
        while (left := budget - self.spent) > LEAST_TURN and (weights := self._weights(left)):
            seconds = min(ROUND_SHARE * budget, LONGEST_ROUND, left)
            self._round({name: seconds * weight / sum(weights.values()) for name, weight in weights.items()})

    def review(self) -> Reply:
        reply = self._ask(0, {"task": "review", "seconds": 2})
        self._note_nearest(reply)
        return reply

    def _weights(self, left: float) -> dict[Strategy, float]:
        """The strategies that are worth another turn, each with its weight."""
        exact = self.latest["exact"]
        if self.shortest or self.exhausted:
            return {}
        # How deep the exact search would get on all the time that is left, if its layers grew no larger.
        reach = exact.depth + left / max(self.seconds["exact"], LEAST_TURN) / exact.last_layer
        weights: dict[Strategy, float]
        if self._limits.plain:
            weights = {"exact": 1}
        elif not self.plan:
            weights = {"exact": 30 if reach > 3 * exact.depth else 0.2, "width": 1, "beam": 2.5, "coarse": 1}
        elif exact.ending is None and reach >= len(self.plan):
            weights = {"exact": 1}
        elif self.spent - self._last_gain < PATIENCE * self._limits.seconds:
            weights = {"beam": 2, "coarse": 1, "shorten": 1}
        else:
            weights = {}
        return {name: weight for name, weight in weights.items() if not self._has_ended(name)}

    def _has_ended(self, name: Strategy) -> bool:
        return name in self.latest and self.latest[name].ending is not None

    def _round(self, turns: dict[Strategy, float]) -> None:
        loads = [sum(turns.get(name, 0) for name, at in self._homes.items() if at == n) for n in range(self._cores)]
        for name in sorted(turns, key=lambda name: -turns[name]):
            if name not in self._homes:
                self._homes[name] = loads.index(min(loads))
                loads[self._homes[name]] += turns[name]
        replies: dict[Strategy, Reply] = {}

        def work(worker: int) -> None:
            for name, seconds in turns.items():
                if self._homes[name] == worker:
                    replies[name] = self._turn(name, seconds)

        workers = sorted({self._homes[name] for name in turns})
        with ThreadPoolExecutor(len(workers)) as pool:
            others = [pool.submit(work, worker) for worker in workers[1:]]
            work(workers[0])
            for other in others:
                other.result()
        for name in turns:
            self._record(name, replies[name])

    def _turn(self, name: Strategy, seconds: float) -> Reply:
        task = {"task": name, "seconds": seconds, "best": self.plan}
        if not self.plan:
            return self._ask(self._homes[name], task)
        with suppress(TwinFaultError):  # a plan in hand is kept, whatever happens to the search for a better one
            return self._ask(self._homes[name], task)
        return Reply(seconds=seconds, megabytes=0, ending="time")

    def _record(self, name: Strategy, reply: Reply) -> None:
        self.latest[name] = reply
        is_over = reply.ending or name in ("solve", "policy")
        # A turn is never free, so the search ends even if a twin forges its replies.
        self.seconds[name] += reply.seconds if is_over else max(reply.seconds, LEAST_TURN)
        self.states += reply.states
        self._cores = max(self._cores, min(reply.cores, MAX_WORKERS))
        for function, count in reply.samples.items():
            self.seconds_by_function[function] += reply.seconds * count / max(sum(reply.samples.values()), 1)
        if reply.plan and (not self.plan or len(reply.plan) < len(self.plan)):
            self.plan, self.found_by, self._last_gain = reply.plan, name, self.spent
        self._note_nearest(reply)

    def _note_nearest(self, reply: Reply) -> None:
        if reply.nearest and (self.nearest is None or reply.nearest.gap < self.nearest.gap):
            self.nearest = reply.nearest
