"""Plans from the end of a script: to the twin's goal, to an ad hoc target, or to a step whose outcome is unknown."""

import gc
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from twin.contract import ContractError, Hook, Simulator, State
from twin.counters import derive_key, random_walks
from twin.facts import facts
from twin.frames import RESET, Action, pack
from twin.script import Cue, walk
from twin.search import Visits, a_star, best_first, breadth_first
from twin.space import OutOfBudgetError, Space, actions_of, moves_of, peak_megabytes


class Probe(NamedTuple):
    """The way to an untried step, and what the twin guesses of it."""

    actions: list[Action]
    wins: bool
    fatal: bool


class Planner:
    """Follows the log as it grows, keeping only what a search of the current level needs."""

    def __init__(self, twin: Simulator) -> None:
        self.twin = twin
        self.state: State = None
        self.first: State = None
        self.level = -1
        self.guessed: list[tuple[State, Action]] = []

    def follow(self, cues: Sequence[Cue]) -> None:
        facts.step_unknown = False
        for cue, (before, _, state) in zip(cues, walk(self.twin, cues, self.state), strict=True):
            if facts.step_unknown and not cue.first_frame:
                self.guessed.append((before, cue.action))
            if cue.first_frame:
                if cue.level != self.level:
                    self.guessed = []
                self.first, self.level = state, cue.level
            self.state, facts.step_unknown = state, False

    def space(self, available: Collection[int], seconds: float, megabytes: float) -> Space:
        twin, deadline = self.twin, time.monotonic() + seconds
        moves, key, resource = moves_of(twin, available), twin.hooks.get("key"), twin.hooks.get("resource")
        if key is None:
            key, counted = derive_key(twin, random_walks(twin, self.first, moves))
            resource = resource or counted
        return Space(twin, moves, key, resource, self.guessed, deadline, megabytes)

    def plan(self, space: Space, target: Hook | None, exact: bool, may_reset: bool) -> dict[str, Any]:
        """With no target, heads for the twin's goal. A RESET is planned only once all else is exhausted."""
        began, pixels = time.monotonic(), self.twin.pixels(self.state)
        gc.disable()  # search makes millions of objects and no cycles
        try:
            outcome, plan, note = self.route(space, self.state, target, exact)
            probes = _probes(space, target or self.twin.goal_reached, [])
            if outcome == "exhausted" and may_reset and all(probe.fatal for probe in probes):
                again = replace(space, sample=[], unknowns=[])
                found, plan, _ = self.route(again, self.first, target, exact)
                if found == "found":
                    outcome, plan = found, [RESET, *plan]
                probes += _probes(again, target or self.twin.goal_reached, [RESET])
            seconds = time.monotonic() - began
        finally:
            gc.enable()
        if self.twin.pixels(self.state) != pixels:
            raise ContractError("searching changed the current state: step must not change its input or globals")
        return {
            "outcome": outcome,
            "plan": plan,
            "probe": min(probes, key=lambda probe: (not probe.wins, probe.fatal)).actions if probes else [],
            "seconds": seconds,
            "states": space.expanded,
            "megabytes": peak_megabytes(),
            "note": note,
            "crash": space.first_crash and f"{space.crashes} steps crashed, the first on {space.first_crash}",
            "reachable": None if outcome == "found" else self._reachable(space),
        }

    def route(self, space: Space, start: State, target: Hook | None, exact: bool) -> tuple[str, list[Action], str]:
        """The outcome, the plan, and a note on how it came about."""
        reached, note = target or self.twin.goal_reached, ""
        if target and target(start):
            return "found", [], note
        if target is None and exact and "solve" in self.twin.hooks:
            proposed = self.twin.call("solve", start, space.deadline - time.monotonic())
            if plan := self._simulate(start, [Action.of(raw) for raw in proposed or ()], reached):
                return "found", plan, "from solve"
            note = "solve gave no plan that reaches the goal in the twin. "
        spaces = [space]
        if space.key and "key" not in self.twin.hooks:
            # A counter can matter in a place that no sampled step met, so nothing is ruled out without it.
            spaces.append(replace(space, key=None, resource=self.twin.hooks.get("resource")))
        try:
            for tried in spaces:
                for state, path in self._visits(tried, start, target, exact):
                    if reached(state):
                        plan = actions_of(path)
                        if not self._simulate(start, plan, reached):
                            raise ContractError("a plan did not work twice: step must not use globals or chance")
                        return "found", plan, note + ("" if exact else "best-first, so maybe not the shortest")
                if space.unknowns:
                    break
        except OutOfBudgetError as limit:
            return "budget", [], f"{note}out of {limit}"
        return "exhausted", [], note

    def _visits(self, space: Space, start: State, target: Hook | None, exact: bool) -> Visits:
        heuristic = None if target else self.twin.hooks.get("heuristic")
        if not exact:
            return best_first(space, start, heuristic)
        return a_star(space, start, heuristic) if heuristic else breadth_first(space, start)

    def _simulate(self, state: State, plan: list[Action], reached: Hook) -> list[Action]:
        """The plan up to where it arrives, or nothing if it does not."""
        for taken, action in enumerate(plan, 1):
            state = self.twin.step(state, action) if action.id else self.first
            if reached(state):
                return plan[:taken]
            if self.twin.game_over(state):
                break
        return []

    def _reachable(self, space: Space) -> str:
        """1 where some state that search reached differs from the current frame."""
        now = self.twin.render(self.state)
        changed = np.zeros(now.shape, np.int8)
        deadline = time.monotonic() + 1
        for state in space.sample:
            if time.monotonic() < deadline:
                changed |= self.twin.render(state) != now
        return pack([changed])


def _probes(space: Space, reached: Hook, prefix: list[Action]) -> list[Probe]:
    """Nearest first."""
    fatal = space.twin.game_over
    return [Probe(prefix + actions_of(path), reached(guess), fatal(guess)) for guess, path in space.unknowns]
