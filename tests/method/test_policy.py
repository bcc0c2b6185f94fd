"""Planning in twins that draw."""

import pytest

from tests.method.toys import BUTTONS, ROOM, changed, plan, planner_at, played
from twin.dice import Roll, dice
from twin.frames import Action

# The short way to the exit at (0, 4) is over thin ice at (0, 2), which breaks half the time.
ICE = changed(ROOM, "(2 + level, 3 + 2 * level)", "(0, 4)") + "def key(s): return s.dot\n"
ICE = changed(
    ICE,
    "    free = ",
    "    if to in THIN and chance('ice', ['holds', 'breaks']) == 'breaks':\n        return s._replace(used=99)\n"
    "    free = ",
)
ONE_PATCH, A_RIVER = ICE + "THIN = {(0, 2)}", ICE + "THIN = {(y, 2) for y in range(9)}"


@pytest.fixture(autouse=True)
def forget_draws():
    yield
    dice.clear()


def test_a_safe_way_round_is_preferred_to_a_short_gamble():
    found = plan(ONE_PATCH, played(ONE_PATCH))
    assert (len(found.plan), found.chance_of_win, found.found_by) == (6, 1, "policy")
    assert played(ONE_PATCH, found.plan)[-1].cleared


def test_a_plan_ends_at_its_first_draw():
    found = plan(A_RIVER, played(A_RIVER))
    assert (found.plan, found.chance_of_win) == ([Action(4)] * 2, pytest.approx(0.5))


def test_the_policy_follows_the_learned_odds():
    planner = planner_at(ONE_PATCH + "\nWALLS = {(y, 2) for y in range(1, 8)}", played(ONE_PATCH))
    assert len(planner.policy(BUTTONS).advise(planner.state, 60).actions) == 20
    for entry in range(200):
        dice.odds.note(entry + 1, [Roll("ice", ("holds", "breaks"), 0)])
    assert planner.policy(BUTTONS).advise(planner.state, 60).actions == [Action(4)] * 2


def test_with_too_many_states_the_next_steps_risk_is_still_avoided(monkeypatch):
    monkeypatch.setattr("twin.policy.MAX_OUTCOMES", 100)
    taken = [4]
    while not played(ONE_PATCH, taken)[-1].cleared and len(taken) < 9:
        taken += plan(ONE_PATCH, played(ONE_PATCH, taken)).plan
    assert len(taken) == 6


def test_a_twin_with_no_chance_has_no_chance_of_winning_given():
    assert plan(ROOM, played(ROOM)).chance_of_win is None
