"""A worker's side of one search for a plan. Each strategy runs a turn at a time, and keeps its place between turns."""

import math
import reprlib
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, takewhile
from typing import Any

import numpy as np

from twin.contract import TWIN_FAULTS, ContractError, Hook, State, explain
from twin.frames import Action, pack
from twin.guide import Guide
from twin.limits import Limits, OutOfBudgetError, Timer, peak_megabytes
from twin.moves import Moves, click_groups
from twin.planner import Planner
from twin.probes import probes_of
from twin.profiler import Overtime, profiled
from twin.search import Visits, best_first, exact, widening_beams
from twin.shortening import shortenings
from twin.space import Space, actions_of

# Of the memory that was free at the start. A quarter is left for the host and for other runs.
MEMORY_SHARES = {"exact": 0.45, "width": 0.1, "beam": 0.1, "coarse": 0.05, "shorten": 0.05}
LONGEST_REPR = 1000


@dataclass
class Strategy:
    space: Space
    visits: Visits
    megabytes: float  # that it may still take


class Attempt:
    def __init__(
        self, planner: Planner, available: Collection[int], limits: Limits, target: Hook | None, after_reset: bool
    ) -> None:
        """With no target, it heads for the twin's goal."""
        self.planner, self.twin, self.available, self.target = planner, planner.twin, available, target
        self.limits, self.reached = limits, target or planner.twin.goal_reached
        self.start = self.twin.after_reset(planner.state, planner.first) if after_reset else planner.state
        self.best: list[Action] = []
        self._heuristic = None if target or limits.plain else self.twin.hooks.get("heuristic")
        self._pixels = self.twin.pixels(self.start)
        self._strategies: dict[str, Strategy] = {}

    def begin(self, seconds: float) -> dict[str, Any]:
        """Looks at the start state, and tries the twin's own `solve`, or else the policy of a twin that draws."""
        reply: dict[str, Any] = {"goal_at_start": bool(self.reached(self.start))}
        if not seconds or self.target or self.limits.plain:
            return reply
        if "solve" in self.twin.hooks:
            timer = Timer(seconds)
            outcome, detail = self._solve(seconds)
            reply |= {"plan": self.best, "solve": {"outcome": outcome, "seconds": timer.spent(), "detail": detail}}
            self._check_start()
        elif policy := self.planner.policy(self.available):
            reply["tried_policy"] = True
            if advice := policy.advise(self.start, seconds):
                reply |= {"plan": advice.actions, "chance_of_win": advice.chance_of_win}
        return reply

    def _solve(self, seconds: float) -> tuple[str, str]:
        try:
            with profiled(seconds):
                proposed = self.twin.call("solve", self.start, seconds)
                plan = [] if proposed is None else [Action.of(raw) for raw in proposed]
            states = self._play(plan)
        except Overtime as error:
            return "timed_out", explain(error)
        except TWIN_FAULTS as error:
            return "raised", explain(error)
        if not plan:
            return "nothing", ""
        if not self.reached(states[-1]):
            return "wrong_state", self._show(states[-1])
        self.best = plan[: len(states)]
        return "found", ""

    def turn(self, name: str, seconds: float, best: Sequence[Action], free_megabytes: float) -> dict[str, Any]:
        """Runs a strategy until its time is up, it ends, or it finds a plan that is shorter than `best`."""
        timer, peak, self.best = Timer(seconds), peak_megabytes(), list(best)
        with profiled() as samples:
            if name not in self._strategies:
                self._strategies[name] = self._strategy(name, free_megabytes)
            strategy = self._strategies[name]
            space = strategy.space
            # A turn pauses at a new state. The space's own timer ends a strategy that goes on finding none.
            expanded, space.timer = space.found.expanded, Timer(seconds + self.limits.seconds / 2)
            # Free memory is measured before every turn, so a search yields to other runs as they grow.
            space.megabytes = peak + min(strategy.megabytes, free_megabytes / 2)
            space.depth = min(space.depth, len(best) - 1 if best else math.inf)
            ending = self._run(name, strategy, timer)
        self._check_start()
        strategy.megabytes -= peak_megabytes() - peak
        if ending:
            strategy.visits = iter(())  # frees its states
        found = space.found
        return {
            "plan": self.best,
            "ending": ending,
            "shortest": ending in ("found", "depth") and name == "exact" and self._never_overestimates(),
            "states": found.expanded - expanded,
            "depth": found.depths[-1][0] if found.depths else 0,
            "last_layer": _last_layer(found.depths),
            "samples": samples,
            "crash": found.first_crash and f"{found.crashes} steps crashed, the first on {found.first_crash}",
            "nearest": None if self.best or name == "exact" else self._nearest(),
        }

    def _run(self, name: str, strategy: Strategy, timer: Timer) -> str | None:
        """Why the strategy has ended, or None if it can go on."""
        space, expired = strategy.space, timer.expired
        reached = self.reached if name == "exact" else self._guide.reached
        try:
            for state, path in strategy.visits:
                if reached(state) and path and len(plan := actions_of(path)) <= space.depth:
                    states = self._play(plan)
                    if not self.reached(states[-1]):
                        raise ContractError("a plan did not work twice: step must not use globals or chance")
                    self.best, space.depth = plan[: len(states)], len(states) - 1
                    if name not in ("beam", "coarse", "shorten"):
                        return "found"
                if expired():
                    return None
        except OutOfBudgetError as error:
            return error.limit
        except MemoryError:
            return "memory"
        return "depth" if space.found.too_deep else "exhausted"

    def _strategy(self, name: str, free_megabytes: float) -> Strategy:
        every_move, quick_moves = self._moves
        space = self._space.afresh(moves=every_move if name == "exact" else quick_moves)
        visits: Visits = iter(())
        if name == "exact":
            visits = exact(space, self.start, self._heuristic)
        elif name == "width":
            visits = best_first(space, self.start, self._guide)
        elif name == "beam":
            visits = widening_beams(space, self.start, self._guide)
        elif name == "shorten":
            visits = shortenings(space, self.start, lambda: self.best)
        elif coarse_key := self._guide.coarse_key(space.identify, self.start):
            space = space.afresh(key=coarse_key)
            first_plan = takewhile(lambda _: not self.best, best_first(space, self.start, self._guide))
            visits = chain(first_plan, widening_beams(space, self.start, self._guide))
        return Strategy(space, visits, MEMORY_SHARES[name] * free_megabytes)

    def review(self) -> dict[str, Any]:
        """What there is to say when no plan was found. Only the worker that ran the exact search can say it."""
        space = self._strategies["exact"].space
        with suppress(*TWIN_FAULTS):
            timer = Timer(1)
            for state, path in space.found.sample:
                if not timer.expired():
                    self._guide.rate(state, path)
        return {
            "probes": [probe._asdict() for probe in probes_of(space, self.reached)],
            "start": self._show(self.start),
            "open_holes": self.planner.open_holes(),
            "nearest": self._nearest(),
            "reachable": self._reachable(),
        }

    @cached_property
    def _space(self) -> Space:
        return self.planner.space(self.available, self.limits)

    @cached_property
    def _moves(self) -> tuple[Moves, Moves]:
        """The moves for an exact search, and a list that is quicker to make but may leave some out."""
        space = self._space
        if self.limits.plain:
            return space.moves, space.moves
        return click_groups(space.moves, self.twin, self.available, self._samples, space.identify)

    def _samples(self) -> list[State]:
        walks = self.planner.walks(self.available)[:5]
        return [self.start, *(steps[min(3 * number, len(steps) - 1)][2] for number, steps in enumerate(walks) if steps)]

    @cached_property
    def _guide(self) -> Guide:
        return self.planner.guide(self.available, self.target)

    def _play(self, plan: Sequence[Action]) -> list[State]:
        """The state after each action, as far as the goal or the end of the game."""
        state, states = self.start, []
        for action in plan:
            state = self.twin.step(state, action) if action.id else self.twin.after_reset(state, self.planner.first)
            states.append(state)
            if self.reached(state) or self.twin.game_over(state):
                break
        return states

    def _never_overestimates(self) -> bool:
        """Judged along the best plan, where the true distances are known not to be greater."""
        if self._heuristic is None:
            return True
        states = [self.start, *self._play(self.best)[:-1]]
        return all(self._heuristic(state) <= len(states) - taken for taken, state in enumerate(states))

    def _check_start(self) -> None:
        if self.twin.pixels(self.start) != self._pixels:
            raise ContractError("searching changed the current state: step must not change its input or globals")

    def _nearest(self) -> dict[str, Any] | None:
        if self._guide.nearest is None:
            return None
        gap, state, path = self._guide.nearest
        return {"state": self._show(state), "actions": actions_of(path), "gap": gap}

    def _show(self, state: State) -> str:
        if self.twin.on_grids:
            return "a grid"
        return reprlib.Repr(maxother=LONGEST_REPR, maxtuple=40, maxfrozenset=40).repr(state)[:LONGEST_REPR]

    def _reachable(self) -> str:
        """1 where some state that search reached differs from the current frame."""
        now, timer = self.twin.render(self.planner.state), Timer(1)
        changed = np.zeros(now.shape, np.int8)
        for strategy in self._strategies.values():
            for state, _ in strategy.space.found.sample:
                if not timer.expired():
                    changed |= self.twin.render(state) != now
        return pack([changed])


def _last_layer(depths: Sequence[tuple[float, int]]) -> float:
    """The share of all expanded states that the latest step in depth took."""
    for earlier, states in reversed(depths):
        depth, total = depths[-1]
        if earlier <= depth - 1 and states < total:
            return (total - states) / total / (depth - earlier)
    return 1
