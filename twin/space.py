"""A twin's states as a search space. Every search gets a state's successors from here."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from random import Random
from typing import Any, NamedTuple

from twin.contract import ContractError, Hook, Simulator, State, explain
from twin.dice import dice
from twin.facts import facts
from twin.frames import Action
from twin.limits import Limits, Memory, OutOfBudgetError, Timer, peak_megabytes
from twin.moves import Macro, Move, Moves
from twin.outcomes import outcomes, sample

SAMPLE_SIZE = 512
LONGEST_BETWEEN_LOOKS = 64
SAMPLED_OUTCOMES = 3
MAX_UNKNOWNS = 4096

type Outcomes = list[tuple[float, State]]  # each with its probability
type Path = tuple[Move, "Path"] | None  # last move first, so that routes share their beginnings


class Unknown(NamedTuple):
    """An untried step that the twin marked unknown, at the end of `path`."""

    guess: State
    path: Path
    reveals: float


def actions_of(path: Path) -> list[Action]:
    actions: list[Action] = []
    while path:
        move, path = path
        actions += reversed(move) if isinstance(move, Macro) else [move]
    return actions[::-1]


def sampled_outcomes(chooser: Random, twin: Simulator, state: State, action: Action) -> Outcomes:
    """A few outcomes, drawn by the learned odds."""
    dice.drew = False
    children = [sample(twin, state, action, chooser)]
    if dice.drew:
        children += (sample(twin, state, action, chooser) for _ in range(SAMPLED_OUTCOMES - 1))
    return [(1 / len(children), child) for child in children]


@dataclass
class Findings:
    """What one search has met, besides its goal."""

    expanded: int = 0
    next_look: int = 1  # the value of `expanded` at which to read the meters again
    stride: int = 1
    sample: list[tuple[State, Path]] = field(default_factory=list)  # spread evenly over the search
    unknowns: list[Unknown] = field(default_factory=list)
    crashes: int = 0
    first_crash: str | None = None
    depths: list[tuple[float, int]] = field(default_factory=list)  # each depth begun, and `expanded` at that time
    too_deep: bool = False  # some state was left unexpanded because of the limit on depth


@dataclass
class Space:
    twin: Simulator
    moves: Moves
    key: Hook | None
    resource: Hook | None
    guessed: Sequence[tuple[State, Action]]  # steps marked unknown whose outcome the log holds
    limits: Limits
    timer: Timer
    megabytes: float = math.inf  # the process's peak at which to stop
    depth: float = math.inf  # longer paths are not wanted
    found: Findings = field(default_factory=Findings)

    def afresh(self, **changes: Any) -> "Space":
        """The same space for another search."""
        return replace(self, found=Findings(), **changes)

    def share(self, fraction: float) -> "Space":
        """The same space for another search, with a share of the time that is left."""
        return self.afresh(timer=Timer(fraction * self.timer.left()))

    def use_whole_states(self) -> None:
        """Gives up the key and the resource that the harness derived."""
        self.key, self.resource = None, self.twin.hooks.get("resource")
        self.found.depths.clear()
        vars(self).pop("_tried", None)

    def identify(self, state: State) -> Hashable:
        key: Hashable = self.key(state) if self.key else state
        return key

    def successors(self, state: State, path: Path) -> list[tuple[State, Path, int]]:
        """Each state one move away, with the path to it and the move's cost. Untried unknown steps are set aside."""
        found, step = self.found, self.twin.step
        children: list[tuple[State, Path, int]] = []
        found.expanded += 1
        if found.expanded >= found.next_look:
            self._look(state, path)
        facts.step_unknown = False
        for move in self.moves(state):
            try:
                if type(move) is Macro:
                    children += self._follow(state, path, move)
                    continue
                child = step(state, move)
            except MemoryError:
                raise
            except Exception as error:  # one bad branch should not hide a plan down another
                self._crashed(move, error)
                continue
            if not facts.step_unknown or not self._set_aside(state, move, child, (move, path)):
                children.append((child, (move, path), 1))
        return children

    def gambles(self, state: State, chooser: Random | None = None) -> list[tuple[Action, Outcomes]]:
        """For a twin that draws: each action with all its outcomes, or with a sample of them if given a `chooser`.

        Macros are taken apart, since any of their steps may draw.
        """
        take = partial(sampled_outcomes, chooser) if chooser else outcomes
        actions = (action for move in self.moves(state) for action in (move if isinstance(move, Macro) else [move]))
        results = []
        for action in dict.fromkeys(actions):
            facts.step_unknown = False
            try:
                result = take(self.twin, state, action)
            except (ContractError, MemoryError):
                raise
            except Exception as error:
                self._crashed(action, error)
                continue
            if self.trusts(state, action):
                results.append((action, result))
        return results

    def _crashed(self, move: Move, error: Exception) -> None:
        facts.step_unknown = False
        self.found.crashes += 1
        self.found.first_crash = self.found.first_crash or f"action {move}: {explain(error)}"

    def _follow(self, state: State, path: Path, macro: Macro) -> list[tuple[State, Path, int]]:
        for taken, action in enumerate(macro):
            if taken and self.twin.game_over(state):
                return [(state, (Macro(macro[:taken]), path), taken)]
            before, state = state, self.twin.step(state, action)
            if facts.step_unknown and self._set_aside(before, action, state, (Macro(macro[: taken + 1]), path)):
                return []
        return [(state, (macro, path), len(macro))]

    def trusts(self, state: State, action: Move) -> bool:
        """Whether the step that the twin has just taken is known, or is a guess that the log has borne out."""
        return not facts.step_unknown or (self.identify(state), action) in self._tried

    def _set_aside(self, state: State, action: Move, guess: State, path: Path) -> bool:
        trusted, reveals = self.trusts(state, action), float(facts.step_unknown)
        facts.step_unknown = False
        if trusted:
            return False
        if len(self.found.unknowns) < MAX_UNKNOWNS:
            self.found.unknowns.append(Unknown(guess, path, reveals))
        return True

    @cached_property
    def _tried(self) -> set[tuple[Hashable, Move]]:
        return {(self.identify(state), action) for state, action in self.guessed}

    def _look(self, state: State, path: Path) -> None:
        """Checks the limits and samples the state. This is done less often as a search grows, to keep it quick."""
        found, nodes = self.found, self.limits.nodes
        if nodes is not None and found.expanded > nodes:
            found.expanded = nodes
            raise OutOfBudgetError("nodes")
        if self.timer.expired():
            raise OutOfBudgetError("time")
        if Memory.is_short or peak_megabytes() > self.megabytes:
            raise OutOfBudgetError("memory")
        if found.expanded % found.stride == 0:
            found.sample.append((state, path))
            if len(found.sample) > SAMPLE_SIZE:
                found.sample, found.stride = found.sample[1::2], found.stride * 2
        interval = min(found.stride, LONGEST_BETWEEN_LOOKS)
        found.next_look = (found.expanded // interval + 1) * interval
        if nodes is not None:
            found.next_look = min(found.next_look, nodes + 1)
