from tests.method.toys import BUTTONS, ROOM, changed, planner_at, played
from twin.goals import discover, five_signals
from twin.limits import Limits
from twin.script import script_of

WIN = [2, 2, 4, 4, 4]
# A coin vanishes under the dot just as the exit does, and is nearer.
WITH_COIN = changed(ROOM, "    g[s.exit], g[s.dot] = 14, 9", "    g[0, 1], g[s.exit], g[s.dot] = 11, 14, 9")


def candidates(source, actions, ranking=discover):
    log = played(source, actions)
    planner = planner_at(source, log, hidden=["goal_reached"])
    return ranking(planner, script_of(log), planner.space(BUTTONS, Limits(600)), False)


def wins(source, before, candidate):
    return played(source, [*before, *candidate.actions])[-1].cleared


def test_with_no_win_yet_a_thing_at_another_comes_first():
    best = candidates(WITH_COIN, [])[0]
    assert "state.dot is at state.exit" in best.why
    assert wins(WITH_COIN, [], best)


def test_an_earlier_win_names_the_next_levels_goal():
    [only] = candidates(WITH_COIN, WIN)
    assert "as on every win so far" in only.why
    assert len(only.actions) == 8
    assert wins(WITH_COIN, WIN, only)


def test_a_claim_seen_without_a_win_is_dropped():
    assert any("colour b vanishes" in candidate.why for candidate in candidates(WITH_COIN, [2]))
    assert not any("colour b vanishes" in candidate.why for candidate in candidates(WITH_COIN, [4, 2]))


def test_a_state_reached_without_a_win_is_never_a_candidate_again():
    walk, game = [4, 2, 3, 2], changed(ROOM, "return s.dot == s.exit", "return False")
    visited = {planner_at(game, played(game, walk[:count])).state.dot for count in range(5)}
    ends = {planner_at(game, played(game, walk + found.actions)).state.dot for found in candidates(game, walk)}
    assert len(ends) > 20
    assert not ends & visited


def test_the_five_signals_break_ties_by_the_shorter_route():
    first, second = candidates(WITH_COIN, [], five_signals)[:2]
    assert (first.why, len(first.actions), second.why, len(second.actions)) == ("vanishes", 1, "vanishes", 5)
