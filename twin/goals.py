"""Goal discovery: which reachable states could be wins, and which to try first."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from twin.contract import Hook, State
from twin.counters import bar_cells, random_walks
from twin.frames import RESET, SIZE, Action
from twin.limits import OutOfBudgetError
from twin.planner import Planner
from twin.script import Cue, walk
from twin.search import Visits, best_first, breadth_first, exact
from twin.signals import (
    KINDS,
    Claim,
    Scene,
    Sight,
    change_claims,
    colour_claims,
    cover_claims,
    describe,
    field_claims,
    match_claims,
)
from twin.space import Path, Space, actions_of

MAX_CANDIDATES = 50
MATCHED_STATES = 500  # matching shapes costs ten times what the other claims do
QUICK = (field_claims, colour_claims, cover_claims, change_claims)
EVERY = (*QUICK, match_claims)

type Family = Callable[[Sight], Iterator[Claim]]


class Candidate(NamedTuple):
    why: str
    actions: list[Action]


class Evidence:
    """What the log says about claims. The twin replays it exactly, so the twin's states stand in for the frames."""

    def __init__(self, planner: Planner, script: Sequence[Cue], space: Space) -> None:
        twin = planner.twin
        self.wins: list[set[Claim]] = []
        self.others: set[frozenset[Claim]] = set()
        self.visited: set[Hashable] = set()
        self.refuted_here: set[Claim] = set()
        scenes: dict[int, Scene] = {}
        level = -1
        for cue, (_, stepped, state) in zip(script, walk(twin, script), strict=True):
            if cue.first_frame:
                if stepped is not None:
                    self.wins.append(claims_of(Sight(scenes[level], stepped), EVERY))
                level = cue.level
                if level not in scenes:
                    scenes[level] = Scene(twin, state, _bars(space, state))
            claims = claims_of(Sight(scenes[level], state), EVERY)
            self.others.add(frozenset(claims))
            if level == planner.level:
                self.visited.add(space.identify(state))
                self.refuted_here |= claims
        self.scene = scenes[level]
        self.refuted = set().union(*self.others)

    def hypotheses(self) -> list[list[Claim]]:
        """Predicates that hold on every logged win and on no other logged state, cheapest to test first."""
        shared = set.intersection(*self.wins) if self.wins else set()
        order = sorted(shared, key=lambda claim: (EVERY.index(KINDS[claim[0]].claims), repr(claim)))
        singles = [[claim] for claim in order if claim not in self.refuted]
        jointly = bool(shared) and not any(shared <= claims for claims in self.others)
        if jointly and not singles:
            return [order]
        return singles

    def weight(self, claim: Claim) -> float:
        """Nothing once seen without a win on this level; little if so seen on another; more if seen on a win."""
        if claim in self.refuted_here:
            return 0
        return KINDS[claim[0]].weight * (0.05 if claim in self.refuted else 1 + 4 * sum(claim in w for w in self.wins))


def claims_of(sight: Sight, families: Iterable[Family]) -> set[Claim]:
    return {claim for family in families for claim in family(sight)}


def discover(planner: Planner, script: Sequence[Cue], space: Space, may_reset: bool) -> list[Candidate]:
    """Routes to states that could be wins, best first."""
    evidence = Evidence(planner, script, space)
    starts = _starts(planner, may_reset)
    for claims in evidence.hypotheses()[:2]:
        for prefix, start in starts:
            if plan := _route(space.share(0.7), start, _holds(evidence.scene, claims)):
                return [Candidate(f"{' and '.join(map(describe, claims))}, as on every win so far", prefix + plan)]
    scored = []
    for number, (prefix, start) in enumerate(starts):
        scored += _explore(space.share(1 / (len(starts) - number)), start, evidence, prefix)
    return [candidate for _, candidate in sorted(scored, key=lambda pair: -pair[0])][:MAX_CANDIDATES]


def _starts(planner: Planner, may_reset: bool) -> list[tuple[list[Action], State]]:
    """Each state to search from, with the actions that lead to it."""
    return [([], planner.state), ([RESET], planner.first)] if may_reset else [([], planner.state)]


def _route(space: Space, start: State, holds: Hook) -> list[Action]:
    with suppress(OutOfBudgetError):
        if not holds(start):
            return next((actions_of(path) for state, path in exact(space, start) if holds(state)), [])
    return []


def _explore(space: Space, start: State, evidence: Evidence, prefix: list[Action]) -> list[tuple[float, Candidate]]:
    """Each route is worth the untested claims that it passes on its way, per action."""
    firsts: dict[int, tuple[Path, list[Claim]]] = {}  # by the identity of the path, as hashing one walks all of it
    found: set[Claim] = set()
    frontier: list[Path] = []
    for number, (state, path) in enumerate(_unvisited(space, start, evidence)):
        claims = claims_of(Sight(evidence.scene, state), EVERY if number < MATCHED_STATES else QUICK) - found
        found |= claims
        if claims := set(filter(evidence.weight, claims)):
            firsts[id(path)] = path, sorted(claims, key=lambda claim: (-evidence.weight(claim), repr(claim)))
        if number < MAX_CANDIDATES:
            frontier.append(path)
    scored = []
    for path, tested in firsts.values():
        worth, actions, step = 0.0, prefix + actions_of(path), path
        while step:
            worth += sum(map(evidence.weight, firsts.get(id(step), (None, []))[1]))
            step = step[1]
        scored.append((worth / (len(actions) + 4), Candidate(" and ".join(map(describe, tested[:2])), actions)))
    routes = (prefix + actions_of(path) for path in frontier)
    return scored + [(-len(actions), Candidate("a state not yet visited", actions)) for actions in routes]


def five_signals(planner: Planner, script: Sequence[Cue], space: Space, may_reset: bool) -> list[Candidate]:
    """The paper's ranking: states by their signals, ties to the shorter route."""
    evidence, ranked = Evidence(planner, script, space), []
    order = ("vanishes", "appears", "burst", "global")
    for prefix, start in _starts(planner, may_reset):
        scene = Scene(planner.twin, start, evidence.scene.bars)
        for state, path in _unvisited(space.share(1 if prefix or not may_reset else 0.7), start, evidence):
            kinds = {claim[0] for claim in claims_of(Sight(scene, state), (colour_claims, change_claims))}
            actions = [*prefix, *actions_of(path)]
            why = " and ".join(kind for kind in order if kind in kinds) or "frontier"
            ranked.append(([kind not in kinds for kind in order], len(actions), Candidate(why, actions)))
        if ranked:
            break
    return [candidate for *_, candidate in sorted(ranked, key=lambda row: row[:2])][:MAX_CANDIDATES]


def _unvisited(space: Space, start: State, evidence: Evidence) -> Iterator[tuple[State, Path]]:
    """Live states that the log has not ruled out: nearest first, and then, if there are too many, the most novel."""
    orders: list[tuple[Callable[[Space, State], Visits], float]] = [(breadth_first, 0.4), (best_first, 1)]
    for order, share in [(breadth_first, 1)] if space.limits.plain else orders:
        with suppress(OutOfBudgetError):
            for state, path in order(space.share(share), start):
                if not space.twin.game_over(state) and space.identify(state) not in evidence.visited:
                    yield state, path
            return


def _holds(scene: Scene, claims: list[Claim]) -> Hook:
    tests = [(claim, KINDS[claim[0]].claims) for claim in claims]

    def holds(state: State) -> bool:
        sight = Sight(scene, state)
        return all(claim in family(sight) for claim, family in tests) and not scene.twin.game_over(state)

    return holds


def _bars(space: Space, first: State) -> Any:
    with suppress(Exception):  # a state that cannot be drawn is the planner's to report
        walks = random_walks(space.twin, first, space.moves)
        return bar_cells([[space.twin.render(before) for before, _, _ in steps[:30]] for steps in walks])
    return np.zeros((SIZE, SIZE), bool)
