"""Planning in a twin that draws: the action most likely to lead to a win, asked for again after each draw."""

import heapq
import random
from collections.abc import Hashable
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from twin.contract import State
from twin.dice import dice
from twin.frames import Action
from twin.guide import Guide
from twin.limits import Timer
from twin.space import Outcomes, Space

DISCOUNT = 0.995  # two more actions weigh as much as 1% more risk
MAX_OUTCOMES = 200_000  # in a graph that is solved whole
MAX_SWEEPS, PRECISION = 5000, 1e-6
MORE_DRAWS = 1.25  # the graph is built again once the learned odds rest on this many times as many
FUTURES, SAMPLED_STATES = 3, 500
WON, LOST = 0, 1  # the graph's first two nodes

type Values = NDArray[np.float64]


class Advice(NamedTuple):
    actions: list[Action]  # up to the first that draws
    chance_of_win: float


class Route(NamedTuple):
    value: float  # the chance, discounted for the length
    chance: float


class Choice(NamedTuple):
    node: int
    action: Action
    odds: dict[int, float]  # of each next node


class Policy:
    """For one level. Value iteration if the states are few enough, and otherwise searches of sampled futures."""

    def __init__(self, space: Space, guide: Guide, first: State) -> None:
        self._space, self._guide, self._first = space, guide, first
        self._graph: Graph | None = None
        self._draws = 0  # logged when the graph was built
        self._survival: dict[tuple[Hashable, Action], float] = {}  # the odds that a step does not lose
        self._random = random.Random(0)

    def advise(self, state: State, seconds: float) -> Advice | None:
        """None if chance plays no part in what was seen, or no way to win was found."""
        timer = Timer(seconds)
        if self._graph is None or (self._graph.complete and self._is_stale(self._graph, state)):
            self._draws = dice.odds.draws
            self._graph = Graph(self._space, [self._first, state], Timer(seconds / 2))
        if not self._graph.draws:
            return None
        return self._graph.advise(state) if self._graph.complete else self._by_sampling(state, timer)

    def _is_stale(self, graph: "Graph", state: State) -> bool:
        return dice.odds.draws > MORE_DRAWS * self._draws or not graph.has(state)

    def _by_sampling(self, state: State, timer: Timer) -> Advice | None:
        """The next step's outcomes are exact. What follows them is judged by the best route in sampled futures."""
        rated = []
        if len(self._survival) > MAX_OUTCOMES:
            self._survival.clear()
        steps = [(action, *self._split(outcomes)) for action, outcomes in self._space.gambles(state)]
        for action, won, going_on in steps:
            self._survival[self._space.identify(state), action] = won + sum(odds for odds, _ in going_on)
        for action, won, going_on in steps:
            value = chance = won
            if going_on:
                odds, children = zip(*going_on, strict=True)
                futures = self._random.choices(children, odds, k=FUTURES) if len(children) > 1 else children
                for child in futures:
                    route = self._best_route(child, timer)
                    value += sum(odds) / len(futures) * route.value
                    chance += sum(odds) / len(futures) * route.chance
            rated.append((value, Advice([action], min(chance, 1))))
        best, advice = max(rated, default=(0, None))
        return advice if best else None

    def _best_route(self, start: State, timer: Timer) -> Route:
        """Best-first search in which each step has one sampled outcome, and is charged for its risk."""
        space, order, seen, best = self._space, count(), set[Hashable](), Route(0, 0)
        heap = [(-1.0, next(order), Route(1, 1), start)]
        while heap and -heap[0][0] > best.value and len(seen) < SAMPLED_STATES and not timer.expired():
            _, _, so_far, state = heapq.heappop(heap)
            if (key := space.identify(state)) in seen:
                continue
            seen.add(key)
            for action, outcomes in space.gambles(state, self._random):
                won, going_on = self._split(outcomes)
                # Remembered, so that luck in the samples does not make the player change its mind at every step.
                survival = self._survival.setdefault((key, action), won + sum(odds for odds, _ in going_on))
                route = Route(so_far.value * survival * DISCOUNT, so_far.chance * survival)
                if won:
                    best = max(best, route)
                elif going_on:
                    child = going_on[0][1]
                    promise = route.value * DISCOUNT ** max(self._guide.rate(child, None), 0)
                    heapq.heappush(heap, (-promise, next(order), route, child))
        return best

    def _split(self, outcomes: Outcomes) -> tuple[float, Outcomes]:
        """The odds of a win, and the outcomes that neither win nor lose."""
        twin, won, going_on = self._space.twin, 0.0, []
        for odds, child in outcomes:
            if twin.goal_reached(child):
                won += odds
            elif not twin.game_over(child):
                going_on.append((odds, child))
        return won, going_on


class Graph:
    """Every state that can be reached, with the best choice in each."""

    def __init__(self, space: Space, starts: list[State], timer: Timer) -> None:
        self._space = space
        self._nodes: dict[Hashable, int] = {}
        self._states: list[State] = [None, None]
        self._choices: list[Choice] = []
        self._best: dict[int, Choice] = {}
        self._chances: Values = np.zeros(0)
        self.draws = False
        self.complete = self._explore(starts, timer)
        if self.complete and self.draws:
            self._solve()

    def has(self, state: State) -> bool:
        return self._space.identify(state) in self._nodes

    def advise(self, state: State) -> Advice | None:
        node = start = self._nodes[self._space.identify(state)]
        actions: list[Action] = []
        while node in self._best and len(actions) < len(self._best):
            _, action, odds = self._best[node]
            actions.append(action)
            if len(odds) > 1:
                break
            [node] = odds
        return Advice(actions, min(float(self._chances[start]), 1)) if actions else None

    def _explore(self, starts: list[State], timer: Timer) -> bool:
        # The level's first state goes first, so that each node stands for its key with the most steps left.
        node, outcomes_seen = len(self._states), 0
        for start in starts:
            self._node(start)
            while node < len(self._states):
                for action, outcomes in self._space.gambles(self._states[node]):
                    self._choices.append(Choice(node, action, self._odds(outcomes)))
                    self.draws |= len(outcomes) > 1
                    outcomes_seen += len(outcomes)
                node += 1
                if outcomes_seen * len(self._states) / node > MAX_OUTCOMES or timer.expired():
                    self._states, self._choices, self._nodes = [], [], {}
                    return False
        return True

    def _odds(self, outcomes: Outcomes) -> dict[int, float]:
        twin, odds = self._space.twin, dict[int, float]()
        for probability, child in outcomes:
            node = WON if twin.goal_reached(child) else LOST if twin.game_over(child) else self._node(child)
            odds[node] = odds.get(node, 0) + probability
        return odds

    def _node(self, state: State) -> int:
        node = self._nodes.setdefault(self._space.identify(state), len(self._states))
        if node == len(self._states):
            self._states.append(state)
        return node

    def _solve(self) -> None:
        values, _ = _iterate(self._choices, len(self._states), DISCOUNT)
        # Later entries overwrite earlier ones, which leaves each node's best choice.
        self._best = {self._choices[at].node: self._choices[at] for at in np.argsort(values).tolist() if values[at] > 0}
        _, self._chances = _iterate(list(self._best.values()), len(self._states), 1)


def _iterate(choices: list[Choice], nodes: int, discount: float) -> tuple[Values, Values]:
    """Value iteration: what each choice is worth, and each node."""
    owners = np.array([choice.node for choice in choices], int)
    rows = np.array([row for row, choice in enumerate(choices) for _ in choice.odds], int)
    children = np.array([child for choice in choices for child in choice.odds], int)
    odds = discount * np.array([odds for choice in choices for odds in choice.odds.values()])
    of_nodes, of_choices = np.zeros(nodes), np.zeros(len(choices))
    of_nodes[WON] = 1
    for _ in range(MAX_SWEEPS):
        before = of_nodes.copy()
        of_choices[:] = np.bincount(rows, odds * of_nodes[children], len(choices))
        np.maximum.at(of_nodes, owners, of_choices)
        if np.all(of_nodes - before <= PRECISION * of_nodes):
            break
    return of_choices, of_nodes
