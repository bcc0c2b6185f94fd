import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.method.toys import BUTTONS, ROOM, changed, plan, planner_at, played
from twin.contract import Simulator
from twin.frames import RESET, Action
from twin.limits import Limits
from twin.moves import moves_of

CELLS = st.tuples(st.integers(0, 8), st.integers(0, 8))
KEYED = "def key(s): return s.dot\ndef resource(s): return -s.used\n"
GUIDED = "def heuristic(s): return abs(s.dot[0] - s.exit[0]) + abs(s.dot[1] - s.exit[1])\n"


def room(walls=(), exit_at=(2, 3), budget=40):
    source = changed(ROOM, "WALLS = set()", f"WALLS = set({sorted(walls)})")
    return changed(source, "(2 + level, 3 + 2 * level), 0, 40", f"{exit_at}, 0, {budget}")


def distance(walls, exit_at):
    floor = {(y, x) for y in range(9) for x in range(9)} - walls
    reached, steps = {(0, 0)}, 0
    while exit_at not in reached and steps < 81:
        reached |= {(y + dy, x + dx) for y, x in reached for dy, dx in ((0, 1), (1, 0), (0, -1), (-1, 0))} & floor
        steps += 1
    return steps if exit_at in reached else None


def wins(source, actions, before=()):
    return played(source, [*before, *actions])[-1].cleared


@given(st.sets(CELLS, max_size=30), CELLS.filter(any), st.sampled_from(["", KEYED, KEYED + GUIDED]))
def test_plans_are_shortest_with_a_found_key_a_given_key_or_a_heuristic(walls, exit_at, aids):
    source = room(walls - {(0, 0)}, exit_at, budget=90) + aids
    found, shortest = plan(source, played(source)), distance(walls, exit_at)
    assert (found.outcome, len(found.plan)) == (("found", shortest) if shortest else ("exhausted", 0))
    assert not shortest or found.shortest
    assert not shortest or wins(source, found.plan)


def test_a_step_counter_does_not_multiply_states():
    source = room(exit_at=(8, 8))
    assert plan(source, played(source)).states <= 81


@pytest.mark.parametrize("door_opens", ["s.used % 3 == 0", "s.used == 30"])
def test_a_plan_that_depends_on_the_counter_is_not_lost(door_opens):
    source = changed(room(exit_at=(8, 8)), "to not in WALLS", f"(to != (8, 8) or {door_opens})")
    found = plan(source, played(source))
    assert len(found.plan) == (16 if "%" in door_opens else 31)
    assert wins(source, found.plan)


def test_a_longer_way_with_more_resource_is_kept():
    refuel = "used=-20 if to == (3, 0) else s.used + 1"
    source = changed(room(exit_at=(0, 8), budget=5), "used=s.used + 1", refuel) + KEYED
    assert len(plan(source, played(source)).plan) == 14


def test_reset_is_planned_only_when_nothing_else_reaches_the_goal():
    source = room(budget=8)
    assert RESET not in plan(source, played(source, [1]), may_reset=True).plan
    found = plan(source, played(source, [1] * 6), may_reset=True)
    assert found.plan[0] == RESET
    assert wins(source, found.plan, before=[1] * 6)


def test_a_target_replaces_the_goal():
    assert plan(ROOM, played(ROOM), until="s.dot == (0, 4)").plan == [Action(4)] * 4


def test_the_twins_own_solver_is_used_when_it_is_right():
    found = plan(ROOM + "def solve(s, seconds): return [1, 2, 2, 4, 4, 4] * (seconds > 1)", played(ROOM))
    assert (len(found.plan), found.found_by, found.solve.outcome, found.shortest) == (6, "solve", "found", False)


@pytest.mark.parametrize(
    ("body", "outcome", "detail"),
    [
        ("return None", "nothing", ""),
        ("return [2, 2]", "wrong_state", "dot=(2, 0)"),
        ("return 1 / 0", "raised", "ZeroDivisionError"),
        ("return ['up']", "raised", "not an action"),
        ("while True: pass", "timed_out", "in solve"),
    ],
)
def test_a_solver_that_fails_is_reported_and_leaves_search_time(body, outcome, detail):
    found = plan(ROOM + f"def solve(s):\n    {body}", played(ROOM), 1)
    assert (len(found.plan), found.found_by, found.solve.outcome) == (5, "exact", outcome)
    assert detail in found.solve.detail


def test_no_plan_comes_with_its_reasons():
    source = changed(room({(0, 2), (1, 0), (1, 1)}), "0, 40", "0, hole('budget', [40, 50])")
    found = plan(source, played(source))
    assert (found.outcome, found.limit, found.open_holes) == ("exhausted", None, ["budget"])
    assert found.reachable[:63].sum() == 2
    assert "dot=(0, 0)" in found.start
    assert (found.nearest.actions, found.nearest.gap) == ([Action(4)], 4)
    assert "dot=(0, 1)" in found.nearest.state


def test_a_goal_that_holds_at_the_start_is_reported():
    source = room(exit_at=(0, 0))
    assert plan(source, played(source)).goal_at_start
    assert not plan(ROOM, played(ROOM)).goal_at_start


@pytest.mark.parametrize(("limits", "limit"), [({"depth": 4}, "depth"), ({"nodes": 3}, "nodes"), ({"depth": 5}, None)])
def test_the_plain_planner_keeps_to_its_limits_and_takes_no_help(limits, limit):
    helped = ROOM + "def solve(s): return [2, 2, 4, 4, 4]\ndef heuristic(s): return 1 / 0"
    found = plan(helped, played(ROOM), Limits(plain=True, **limits))
    assert (found.outcome, found.limit) == ("budget" if limit else "found", limit)
    assert list(found.seconds_by_strategy) == ["exact"]
    assert found.states <= limits.get("nodes", 81)


@pytest.mark.parametrize("aids", [KEYED, KEYED + GUIDED])
def test_a_macro_costs_as_many_actions_as_it_has(aids):
    detour = "[(2,), (2,), (2,), (1,), (4,), (4,), (4,)]"
    assert len(plan(ROOM + aids + f"def actions(s): return [{detour}, 2, 4]", played(ROOM)).plan) == 5
    assert len(plan(ROOM + aids + f"def actions(s): return [{detour}]", played(ROOM)).plan) == 7


def doubting(source, doubt):
    after = "s._replace(dot=to if free else s.dot, used=s.used + 1)"
    return changed(source, f"return {after}", f"n = {after}\n    return unknown(n) if {doubt} else n")


def test_plans_avoid_unknown_steps_and_probes_seek_them():
    around = plan(doubting(room(exit_at=(0, 3)), "to == (0, 1)"), played(room(exit_at=(0, 3))))
    assert len(around.plan) == 5
    blocked = plan(doubting(ROOM, "to[1] == 2"), played(ROOM))
    assert (blocked.outcome, blocked.probe) == ("exhausted", [Action(4)] * 2)


def test_the_probe_reveals_most_for_its_cost():
    source = changed(doubting(ROOM, "to[0] == 1 or to[1] == 3"), "unknown(n)", "unknown(n, 9 if to[1] == 3 else 2)")
    found = plan(source, played(source))
    assert (found.probe, found.reveals) == ([Action(4)] * 3, 9)


@pytest.mark.parametrize("last", [2, 4])
def test_among_equal_probes_the_one_that_goes_straight_on_is_taken(last):
    source = doubting(ROOM, "max(to) == 2")
    assert plan(source, played(source, [6 - last, last])).probe == [Action(last)]


def test_a_safe_probe_after_reset_comes_before_a_fatal_one():
    source = doubting(room(budget=4), "to[1] == 2")
    assert plan(source, played(source, [1, 1]), may_reset=True).probe == [RESET, Action(4), Action(4)]


def test_a_crash_down_one_branch_hides_no_plan():
    source = changed(ROOM, "1: (-1, 0), ", "")
    found = plan(source, played(ROOM))
    assert len(found.plan) == 5
    assert "KeyError" in found.note


def test_with_no_action_list_each_component_gets_one_click():
    state = planner_at(ROOM, played(ROOM)).state
    moves = moves_of(Simulator(ROOM), (*BUTTONS, 6, 7))(state)
    assert [move.id for move in moves] == [1, 2, 3, 4, 6, 6, 6, 6]
    assert Action(6, 3, 2) in moves
