"""Follows the log as it grows, and sets up searches from its end."""

import linecache
import math
from collections.abc import Collection, Sequence

from twin.contract import FILENAME, Hook, Simulator, State
from twin.counters import Step, derive_key, random_walks
from twin.dice import dice
from twin.facts import facts
from twin.frames import Action
from twin.guide import Guide
from twin.hole_fitting import name_of
from twin.limits import Limits, Timer
from twin.moves import moves_of
from twin.policy import Policy
from twin.script import Cue, Trail
from twin.space import Space


class Planner:
    """Keeps only what a search of the current level needs."""

    def __init__(self, twin: Simulator) -> None:
        self.twin = twin
        self.trail = Trail(twin)
        self.state: State = None
        self.first: State = None
        self.level = -1
        self.guessed: list[tuple[State, Action]] = []
        self.wins: list[tuple[State, State]] = []  # the first and last state of each cleared level
        self._walks: list[list[Step]] | None = None
        self._policy: Policy | None = None
        self._names_chance = "chance(" in "".join(linecache.getlines(FILENAME))

    def follow(self, cues: Sequence[Cue], start: int | None = None) -> None:
        """`start` is the entry of the first cue, if it replaces ones whose draws have been revised."""
        facts.step_unknown = False
        for cue, (before, stepped, state) in zip(cues, self.trail.follow(cues, start), strict=True):
            if facts.step_unknown and not cue.first_frame:
                self.guessed.append((before, cue.action))
                self._policy = None
            if cue.first_frame:
                if cue.level != self.level:
                    self.guessed, self._policy = [], None
                    if stepped is not None:
                        self.wins.append((self.first, stepped))
                self.first, self.level, self._walks = state, cue.level, None
            self.state, facts.step_unknown = state, False

    def walks(self, available: Collection[int]) -> list[list[Step]]:
        """Random walks from the level's first state, which show how the twin behaves."""
        if self._walks is None:
            self._walks = random_walks(self.twin, self.first, moves_of(self.twin, available))
        return self._walks

    def space(self, available: Collection[int], limits: Limits, megabytes: float = math.inf) -> Space:
        twin, timer = self.twin, Timer(limits.seconds)
        key, resource = twin.hooks.get("key"), twin.hooks.get("resource")
        if key is None:
            key, counted = derive_key(twin, self.walks(available))
            resource = resource or counted
        depth = math.inf if limits.depth is None else limits.depth
        return Space(twin, moves_of(twin, available), key, resource, self.guessed, limits, timer, megabytes, depth)

    def guide(self, available: Collection[int], target: Hook | None = None) -> Guide:
        return Guide(self.twin, target, [step for steps in self.walks(available) for step in steps], self.wins)

    def policy(self, available: Collection[int]) -> Policy | None:
        """Kept for the whole level, since it is asked after every draw. None for a twin with no chance."""
        if self._policy is None and (self._names_chance or dice.used):
            self._policy = Policy(self.space(available, Limits()), self.guide(available), self.first)
        return self._policy

    def open_holes(self) -> list[str]:
        """The holes of this level, or of the whole game, that the twin has read and the log has not settled."""
        keys = (key for key in facts.holes if isinstance(key, tuple) and key not in facts.data)
        return [name_of(key) for key in keys if key[2] in (None, self.level)]
