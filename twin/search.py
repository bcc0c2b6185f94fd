"""Orders in which to visit a space. Each yields every state that it reaches, with the path to it."""

import heapq
import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Hashable, Iterator
from itertools import count
from operator import itemgetter
from typing import Any

from twin.contract import Hook, State
from twin.guide import Guide
from twin.space import Path, Space
from twin.width import Novelty

FIRST_WIDTH, WIDENING = 4, 3
SIBLING_PENALTY = 0.2

type Visit = tuple[State, Path]
type Visits = Iterator[Visit]


def exact(space: Space, start: State, heuristic: Hook | None = None) -> Visits:
    """Shortest paths first, and every state in the end."""
    yield from a_star(space, start, heuristic) if heuristic else breadth_first(space, start)
    if space.key and "key" not in space.twin.hooks and not (space.found.unknowns or space.found.too_deep):
        # A counter can matter in a place that no sampled step met, so nothing is ruled out without it.
        space.use_whole_states()
        yield from exact(space, start, heuristic)


def breadth_first(space: Space, start: State) -> Visits:
    """Shortest paths first. At equal key, a state is dropped unless it has more resource than all before it."""
    successors, is_dead, key_of, resource_of = space.successors, space.twin.game_over, space.key, space.resource
    best = {space.identify(start): resource_of(start) if resource_of else 0}
    layer: dict[Hashable, Visit] = {None: (start, None)}
    later: defaultdict[int, list[tuple[State, Path, int]]] = defaultdict(list)  # the ends of macros, by their depth
    for depth in count(1):
        if not (layer or later) or _too_deep(space, depth):
            return
        space.found.depths.append((depth, space.found.expanded))
        parents, layer = [*layer.values(), None], {}
        for parent in parents:
            for child, path, cost in successors(*parent) if parent else later.pop(depth, ()):
                if cost > 1:
                    later[depth + cost - 1].append((child, path, 1))
                    continue
                key = key_of(child) if key_of else child
                held, amount = best.get(key), resource_of(child) if resource_of else 0
                if held is None or amount > held:
                    visit = child, path
                    yield visit
                    if not is_dead(child):
                        best[key], layer[key] = amount, visit


def a_star(space: Space, start: State, heuristic: Hook) -> Visits:
    """Shortest paths first, if the heuristic never overestimates."""
    order, depths, front = count(), space.found.depths, _Front(space, start)
    heap: list[tuple[float, int, int, bool, State, Path]] = [(1, 0, next(order), True, start, None)]
    while heap:
        bound, minus_depth, _, visited, state, path = heapq.heappop(heap)
        if not depths or bound > depths[-1][0]:
            depths.append((bound, space.found.expanded))
            if _too_deep(space, bound):
                return
        if not visited:
            yield state, path
        if _too_deep(space, 1 - minus_depth) or space.twin.game_over(state):
            continue
        for child, route, cost in space.successors(state, path):
            depth = cost - minus_depth
            if not front.admit(child, depth):
                continue
            # A state that is expanded is no goal, so it is at least one step away. That lets a goal be tested on
            # sight, unless a macro led to it: then something shorter may still be waiting.
            if cost == 1:
                yield child, route
            if (left := heuristic(child)) < math.inf:
                left = max(left, 1) if cost == 1 else left
                heapq.heappush(heap, (depth + left, -depth, next(order), cost == 1, child, route))


def best_first(space: Space, start: State, guide: Guide | None = None) -> Visits:
    """Width-based search. Among states as near the goal, those with a new part, or a new pair of parts, go first.

    Novelty starts anew with each step of progress, so independent parts are solved one after another.
    """
    novelty, order, front = Novelty(space.identify(start)), count(), _Front(space, start)
    heap: list[tuple[Any, int, int, State, Path]] = [((), next(order), 0, start, None)]
    while heap:
        _, _, depth, state, path = heapq.heappop(heap)
        if _too_deep(space, depth + 1):
            continue
        for child, route, cost in space.successors(state, path):
            if not front.admit(child, 0):
                continue
            yield child, route
            if not space.twin.game_over(child) and (gap := guide.rate(child, route) if guide else 0) < math.inf:
                staleness = novelty.see(space.identify(child), int(gap))
                priority = (staleness // 2, int(gap), staleness, gap) if guide else (staleness,)
                heapq.heappush(heap, ((*priority, depth + cost), next(order), depth + cost, child, route))


def widening_beams(space: Space, start: State, guide: Guide) -> Visits:
    """Beam searches, each wider than the last, until one has had to leave nothing out."""
    width = FIRST_WIDTH
    while (yield from _beam(space, start, guide, width)):
        width *= WIDENING


def _beam(space: Space, start: State, guide: Guide, width: int) -> Generator[Visit, None, bool]:
    """Keeps the most promising states at each depth. Returns whether any were left out."""
    chance, front, is_dead = random.Random(width), _Front(space, start), space.twin.game_over
    waiting: defaultdict[int, dict[Hashable, tuple[float, State, Path]]] = defaultdict(dict)
    beam: list[Visit] = [(start, None)]
    choices = max(len(space.moves(start)), 1)
    depth, narrowed, least, stalled = 0, False, math.inf, 0
    while not _too_deep(space, depth + 1):
        for state, path in beam:
            for child, route, cost in space.successors(state, path):
                key, rivals = space.identify(child), waiting[depth + cost]
                rival = rivals.get(key)
                if rival and (not space.resource or space.resource(child) <= space.resource(rival[1])):
                    continue
                if not front.beats(key, child, 0):
                    yield child, route
                    if not is_dead(child) and (gap := guide.rate(child, route)) < math.inf:
                        rivals[key] = gap + chance.random() / 100, child, route
        if not waiting:
            break
        depth = min(waiting)
        layer = sorted(waiting.pop(depth).values(), key=itemgetter(0))
        if layer and layer[0][0] < least - 0.01:
            least, stalled = layer[0][0], 0
        if len(layer) > width:
            narrowed, stalled = True, stalled + 1
            layer = _spread(layer, guide.layout)[:width]
            if stalled > 16 * math.log2(width) / math.sqrt(choices):
                break
        beam = [(state, path) for _, state, path in layer if front.admit(state, 0)]
    return narrowed


def _spread(layer: list[tuple[float, State, Path]], layout: Hook | None) -> list[tuple[float, State, Path]]:
    """Sorts a layer again, with each state set back for the better ones that share its layout or its parent."""
    layouts, parents = Counter[Hashable](), Counter[int]()

    def score(entry: tuple[float, State, Path]) -> float:
        gap, state, path = entry
        parent = id(path[1]) if path else 0
        parents[parent] += 1
        gap += SIBLING_PENALTY * math.log(parents[parent])
        if layout:
            layouts[kind := layout(state)] += 1
            gap += math.log(layouts[kind])
        return gap

    return sorted(layer, key=score)


class _Front:
    """The states met so far. One beats another with its key if it came no later and has no less resource."""

    def __init__(self, space: Space, start: State) -> None:
        self._identify: Callable[[State], Hashable] = space.identify
        self._resource = space.resource
        self._met: dict[Hashable, tuple[tuple[int, Any], ...]] = {}
        self.admit(start, 0)

    def beats(self, key: Hashable, state: State, depth: int) -> bool:
        if met := self._met.get(key):
            amount = self._resource(state) if self._resource else 0
            for at, held in met:
                if at <= depth and held >= amount:
                    return True
        return False

    def admit(self, state: State, depth: int) -> bool:
        key = self._identify(state)
        if self.beats(key, state, depth):
            return False
        self._met[key] = (*self._met.get(key, ()), (depth, self._resource(state) if self._resource else 0))
        return True


def _too_deep(space: Space, depth: float) -> bool:
    if depth > space.depth:
        space.found.too_deep = True
    return depth > space.depth
