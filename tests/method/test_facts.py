import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.method.toys import ROOM, changed, played, verdict_on
from twin.contract import Simulator
from twin.facts import facts, hole
from twin.fitting import Fitter
from twin.log import Transition

WIN = [2, 2, 4, 4, 4]
WITH_HOLE = changed(ROOM, "0, 40)", '0, hole("budget", range(10, 130), level))')
WALLED = changed(ROOM, "WALLS = set()", "WALLS = {(0, 2), (1, 1)}")
LEARNS_WALLS = (
    changed(ROOM, "WALLS = set()", "WALLS = facts")
    + """
def learn(s, a, frame):
    if frame[s.dot] == 9:
        facts[s.dot[0] + MOVES[a.id][0], s.dot[1] + MOVES[a.id][1]] = "wall"
"""
)


def fit(source, log):
    facts.load({})
    fitter = Fitter(Simulator(source), log)
    fitter.repair(0, seconds=60)
    return fitter


@given(st.integers(16, 64), st.integers(16, 64))
def test_a_budget_is_fitted_for_each_level(first, second):
    log = played(changed(ROOM, "0, 40)", f"0, [{first}, {second}][level])"), [1] * 10 + WIN + [1] * 15)
    fit(WITH_HOLE, log)
    assert verdict_on(WITH_HOLE, log).clean


def test_two_holes_that_only_fit_together_are_fitted():
    log = played(changed(ROOM, "4: (0, 1)", "4: (2, 2)"), [4])
    source = changed(ROOM, "MOVES[a.id]", 'hole("dy", range(3), guess=0), hole("dx", range(3), guess=0)')
    fit(source, log)
    assert dict(facts) == {("hole", "dy", None): 2, ("hole", "dx", None): 2}


def test_learn_records_what_each_surprise_revealed():
    log = played(WALLED, [4, 4, 2, 3])
    assert not verdict_on(LEARNS_WALLS, log).clean
    fit(LEARNS_WALLS, log)
    assert dict(facts) == {(0, 2): "wall", (1, 1): "wall"}
    assert verdict_on(LEARNS_WALLS, log).clean


def test_a_lesson_that_breaks_an_earlier_step_is_dropped():
    fitter = fit(
        ROOM.replace("WALLS = set()", "WALLS = facts") + "def learn(s): facts[0, 1] = 1", played(WALLED, [4, 4])
    )
    assert not facts
    assert "made #1 wrong" in fitter.fault


def test_a_fitted_value_that_is_no_longer_an_option_is_forgotten():
    facts.load({'["hole", "budget", 0]': 500})
    assert hole("budget", range(10, 20), 0, guess=12) == 12


def test_running_out_of_time_is_said():
    fitter = Fitter(Simulator(WITH_HOLE), played(ROOM, [1]))
    fitter.repair(0, seconds=-1)
    assert "out of time" in fitter.fault


def test_facts_cannot_mend_a_wrong_rule():
    log = played(WALLED, [4, 4])
    fit(WITH_HOLE, log)
    assert verdict_on(WITH_HOLE, log).first_mismatch == 2


def test_facts_are_written_only_inside_learn():
    with pytest.raises(RuntimeError, match="only inside learn"):
        facts["anything"] = 1


def test_a_budget_fitted_under_a_wrong_rounding_is_fitted_again_with_it():
    game = changed(changed(ROOM, "0, 40)", "0, [100, 23][level])"), "8, 3)", '8, 3, "ceil")')
    source = changed(WITH_HOLE, "8, 3)", '8, 3, hole("rounding", ["round", "ceil"], guess="round"))')
    source = changed(source, "range(10, 130)", "range(10, 200)")
    log = played(changed(game, "s.dot == s.exit", "s.dot == (0, 2)"), [4, 4] + [1] * 22)
    fit(source, log[:3])
    assert ("hole", "rounding", None) not in facts
    fitter = Fitter(Simulator(source), log)
    fitter.repair(3, seconds=60)
    assert verdict_on(source, log).clean
    assert (facts["hole", "rounding", None], facts["hole", "budget", 1]) == ("ceil", 23)


def test_a_hole_is_undetermined_until_no_other_value_fits(monkeypatch):
    monkeypatch.setattr("twin.fitting.DOUBTING_SECONDS", 60)
    log = played(ROOM, [1] * 39)
    fitter = fit(WITH_HOLE, log[:2])
    assert fitter.undetermined() == ["budget[0]"]
    fitter.rehearsal.extend(log[2:])
    fitter.repair(2, seconds=60)
    assert (fitter.undetermined(), facts["hole", "budget", 0]) == ([], 40)


@pytest.mark.parametrize(
    ("shown", "lesson"), [(["won", "next"], 9), (["won", "next", "next"], 9), (["next", "next"], None)]
)
def test_learn_never_gets_the_next_levels_frame(shown, lesson):
    bright = changed(ROOM, "np.zeros((64, 64), np.int8)", "np.full((64, 64), s.exit[0], np.int8)")
    *log, last = played(bright, WIN)
    grids = {"won": last.winning_board, "next": last.frame}
    log.append(Transition.after(log[-1], last.action, [grids[name] for name in shown], 1, "playing", last.available))
    guessing = changed(bright, "    return s._replace(", "    if to == s.exit: unknown(s)\n    return s._replace(")
    fit(guessing + "def learn(s, a, frame): facts['exit'] = frame[s.exit]", log)
    assert facts.get("exit") == lesson


def test_a_hole_is_fitted_through_a_cache_that_the_twin_keeps_in_its_state():
    source = changed(changed(ROOM, "0, 40)", "0, 40, Const(cache={}))"), "used budget", "used budget c")
    source = changed(source, "    return g", "    g[s.exit] = colour(s.c.cache)\n    return g")
    source += "def colour(cache): return cache.get(0) or cache.setdefault(0, hole('exit', range(1, 16)))"
    fit(source, played(ROOM, [4]))
    assert facts["hole", "exit", None] == 14
