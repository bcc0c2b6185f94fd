"""The planner where exact search does not finish. Limits are in nodes, so that no test depends on a machine's speed."""

import subprocess
import sys
from dataclasses import replace
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.method.toys import BUTTONS, ROOM, changed, plan, planner_at, played
from twin.frames import Action
from twin.goal_parts import GoalParts
from twin.limits import Limits
from twin.moves import LATTICE, click_groups
from twin.sandbox.worker import capacity
from twin.shortening import shortenings
from twin.space import actions_of

# Eight independent dials, and a cursor that picks one: 10**8 settings, and 31 actions to the goal.
DIALS = """
from twin.kit import *
S = namedtuple("S", "cursor dials done")
def parse(grid, level): return S(0, (0,) * 8, False)
def render(s): return np.zeros((64, 64), np.int8)
def is_set(s): return all(dial == 3 for dial in s.dials)
def step(s, a):
    if a.id > 2:
        return s._replace(cursor=min(max(s.cursor + 2 * a.id - 7, 0), 7))
    dials = list(s.dials)
    dials[s.cursor] = (dials[s.cursor] + 3 - 2 * a.id) % 10
    return s._replace(dials=tuple(dials))
def goal_reached(s): return is_set(s)
"""
FEW_NODES = Limits(nodes=400)


def test_the_goals_parts_lead_to_a_plan_that_exact_search_cannot_reach():
    assert plan(DIALS, played(DIALS), replace(FEW_NODES, plain=True)).limit == "nodes"
    found = plan(DIALS, played(DIALS), FEW_NODES)
    assert (len(found.plan), found.shortest) == (31, False)
    assert played(DIALS, found.plan)[-1].cleared


def test_a_goal_that_is_a_flag_gets_its_parts_from_step():
    source = changed(DIALS, "return is_set(s)", "return s.done")
    source = changed(
        source, "    if a.id > 2:", "    if a.id == 4 and is_set(s): return s._replace(done=True)\n    if a.id > 2:"
    )
    assert len(plan(source, played(source), FEW_NODES).plan) == 32


def test_a_heuristic_that_overestimates_is_not_said_to_give_the_shortest_plan():
    found = plan(DIALS + "def heuristic(s): return 5 * sum(abs(d - 3) for d in s.dials)", played(DIALS), FEW_NODES)
    assert (len(found.plan), found.shortest) == (31, False)


def test_exact_search_stops_at_its_share_of_memory_and_another_strategys_plan_is_kept(monkeypatch):
    monkeypatch.setattr(capacity, "current", capacity.current._replace(megabytes=1000))
    growing = count(0, 0.5)  # megabytes, at each look
    held = [0]
    monkeypatch.setattr("twin.space.peak_megabytes", lambda: held.append(next(growing)) or held[-1])
    monkeypatch.setattr("twin.attempt.peak_megabytes", lambda: held[-1])
    assert plan(DIALS, played(DIALS), Limits(plain=True)).limit == "memory"
    assert 400 < held[-1] < 500
    assert played(DIALS, plan(DIALS, played(DIALS)).plan)[-1].cleared
    assert held[-1] < 500 + 850


POINTS = st.tuples(st.integers(0, 2), st.integers(0, 2))


@pytest.mark.parametrize(
    "body",
    [
        "return s[0] in s[1] and not s[2] or s[1] == s[2]",
        "return not (len(s[1]) > 1 or s[0] not in s[2]) and s[1] <= s[2]",
        "return sorted(y for y, x in s[1] if x < 1) == [s[0][0]]",
        "return any(p == s[0] for p in s[1]) and not all(p[0] >= 1 for p in s[2])",
        "for p in s[1]:\n        if p not in s[2]: return False\n    return True",
    ],
)
def test_the_goals_gap_is_zero_just_where_the_goal_holds(body):
    source, namespace = f"def goal_reached(s):\n    {body}", {}
    exec(source, namespace)
    gap = GoalParts(source).measure(namespace)

    @given(st.tuples(POINTS, st.frozensets(POINTS, max_size=3), st.frozensets(POINTS, max_size=3)))
    def check(state):
        assert gap(state) >= 0
        assert (gap(state) == 0) == bool(namespace["goal_reached"](state))

    check()


def test_shortening_finds_a_way_round_that_no_omission_gives():
    source = changed(ROOM, "WALLS = set()", "WALLS = {(1, 1), (1, 2), (1, 3), (2, 1)}")
    planner = planner_at(source, played(source))
    space = planner.space(BUTTONS, Limits())
    best = [Action(button) for button in [2] * 8 + [4] * 8 + [1] * 6 + [3] * 5]
    for state, path in shortenings(space, planner.state, best.copy):
        if planner.twin.goal_reached(state) and len(actions_of(path)) < len(best):
            best[:] = actions_of(path)
            space.depth = len(best) - 1
        if len(best) == 7:
            break
    assert played(source, best)[-1].cleared


@pytest.mark.parametrize(("effect", "clicks"), [("(a.y, a.x)", len(LATTICE)), ("(s.dot[0], int(a.x > 30))", 2)])
def test_clicks_are_grouped_by_their_effect(effect, clicks):
    source = ROOM + f"def step(s, a): return s._replace(dot={effect})"
    planner = planner_at(source, played(ROOM))
    space = planner.space([6], Limits())
    _, quick = click_groups(space.moves, planner.twin, [6], lambda: [planner.state] * 2, space.identify)
    assert clicks <= len(quick(planner.state)) <= 1.02 * clicks


def test_the_host_imports_without_the_resource_module():
    code = "import sys; sys.modules['resource'] = None; import twin.sandbox.searcher"
    subprocess.run([sys.executable, "-c", code], check=True)
