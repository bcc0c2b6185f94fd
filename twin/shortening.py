"""Makes a plan shorter: by leaving actions out, and by looking for short cuts in the states around it."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from itertools import islice

from twin.contract import State
from twin.facts import facts
from twin.frames import Action
from twin.search import Visit, Visits, breadth_first
from twin.space import Space

FIRST_RADIUS, WIDENING = 8, 3
LONGEST_CUT = 4


def shortenings(space: Space, start: State, best: Callable[[], Sequence[Action]]) -> Visits:
    """`best` gives the shortest plan so far, which changes when one of these visits turns out to be a goal."""
    radius, trimmed = FIRST_RADIUS, None
    while True:
        plan = best()
        if plan != trimmed:
            yield from _omissions(space, start, plan)
            trimmed = plan
        else:
            yield from _short_cuts(space, start, plan, radius)
            if best() == plan:
                radius *= WIDENING


def _omissions(space: Space, start: State, plan: Sequence[Action]) -> Visits:
    """The plan with a few actions in a row left out, and with the later actions that then do nothing."""
    visits = [(start, None), *_play(space, (start, None), plan)]
    for cut in range(LONGEST_CUT, 0, -1):
        for at, visit in enumerate(visits):
            for played in _play(space, visit, plan[at + cut :]):
                yield played
                if space.depth < len(plan) - 1:
                    return


def _play(space: Space, visit: Visit, actions: Sequence[Action]) -> Visits:
    state, path = visit
    with suppress(Exception):  # the twin was never meant to be here
        for action in actions:
            facts.step_unknown = False
            child = space.twin.step(state, action)
            if not space.trusts(state, action) or space.twin.game_over(state):
                return
            if child != state:
                state, path = child, (action, path)
                yield state, path


def _short_cuts(space: Space, start: State, plan: Sequence[Action], radius: int) -> Visits:
    """Breadth-first search that expands only the `radius` states nearest to each state of the plan."""
    near: set[Hashable] = set()
    for state, _ in [(start, None), *_play(space, (start, None), plan)]:
        near.add(space.identify(state))
        for other, _ in islice(breadth_first(space, state), radius):
            near.add(space.identify(other))
            yield start, None  # nothing to offer yet, but the caller may want to pause
    inside = space.afresh(moves=lambda state: space.moves(state) if space.identify(state) in near else ())
    inside.found = space.found
    for state, path in breadth_first(inside, start):
        yield state, path
        if space.depth < len(plan) - 1:
            return
