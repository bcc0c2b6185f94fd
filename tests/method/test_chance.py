"""`reset` and `chance`: what outlives an attempt, and what is drawn anew at each step."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.method.test_replay import counterexamples
from tests.method.toys import BUTTONS, changed
from twin.contract import ContractError, Simulator
from twin.dice import dice
from twin.draws import Draws
from twin.fitting import Fitter
from twin.frames import RESET, Action, unpack
from twin.log import Transition
from twin.outcomes import outcomes, sample
from twin.replay import UNDRAWN, Replay
from twin.sandbox.lab import Lab
from twin.sandbox.predictor import Predictor
from twin.script import script_of
from twin.verdict import Verdict
from twin.version import Twin

# Button 1 walks and may slip back. 2 adds a hidden coin to a hidden purse, which 3 shows and 4 bets on.
COINS = """
from twin.kit import *
S = namedtuple("S", "x purse shown end", defaults=[0, 0, 0, ""])
def parse(grid, level): return S()
def step(s, a):
    if a.id == 1: return s._replace(x=(s.x + chance("slip", [1, -1])) % 64)
    if a.id == 2: return s._replace(purse=s.purse + chance("coin", [0, 1]))
    if a.id == 3: return s._replace(shown=s.purse)
    return s._replace(end="won" if s.purse % 2 else "lost")
def render(s):
    g = np.zeros((64, 64), np.int8)
    g[0, s.x], g[1, s.shown] = 9, 8
    return g
def goal_reached(s): return s.end == "won"
def game_over(s): return s.end == "lost"
"""
# Each attempt walks in longer strides than the last.
STRIDES = changed(COINS, 'chance("slip", [1, -1])', "1 + s.purse") + "def reset(s): return S(purse=s.purse + 1)\n"
FORGETFUL = STRIDES.replace("def reset", "def unused")


@pytest.fixture(autouse=True)
def no_odds():
    yield
    dice.clear()


def played(source, actions, seed=0, weights=None):
    """The log of a game that behaves as this twin does, with luck of its own."""
    game, luck = Simulator(source), random.Random(seed)
    rules = game.namespace
    rules["chance"] = lambda _name, options: luck.choices(options, weights)[0]
    state = rules["parse"](None, 0)
    log = [Transition.after(None, RESET, [game.render(state)], 0, "playing", BUTTONS)]
    for action in map(Action, actions):
        level = log[-1].level
        if action == RESET or log[-1].phase == "game_over":
            action, state = RESET, rules["reset"](state) if "reset" in rules else rules["parse"](None, level)
        elif game.goal_reached(state := game.step(state, action)):
            level, state = level + 1, rules["parse"](None, level + 1)
        phase = "game_over" if game.game_over(state) else "playing"
        log.append(Transition.after(log[-1], action, [game.render(state)], level, phase, BUTTONS))
    return log


def fitted(source, log):
    fitter = Fitter(Simulator(source), log)
    fitter.repair(0, 60)
    return Draws().revised(*fitter.rehearsal.take_new_draws() or (0, []))


def judged(source, log, draws):
    replay = Replay(Simulator(source))
    return Verdict("").extended(log, replay.feed(script_of(log, 0, draws.since(0))) | {"hooks": []}), replay


def test_reset_carries_state_through_attempts_and_not_into_the_next_level():
    log = played(STRIDES, [1, 0, 1, 0, 1, 0, 1, 4, 1])
    verdict, replay = judged(STRIDES, log, Draws())
    assert (verdict.clean, log[-1].level) == (True, 1)
    assert (unpack(replay.frames([5])[5])[0] == log[5].frame).all()
    assert Fitter(Simulator(STRIDES), log).rehearsal.state(7).purse == 3
    _, (after_reset, *_) = replay.predict([RESET, Action(1)])["steps"]
    assert unpack(after_reset)[0][0].argmax() == 2


def test_attempts_that_part_ways_point_to_reset_or_to_chance():
    first, *_ = counterexamples(FORGETFUL, played(STRIDES, [1, 0, 1]))
    assert (first.at, first.kind, first.diverges_from, first.looks_random) == (3, "hidden_state", 1, False)
    log = played(COINS, [1, 0] * 8)
    first, *_ = counterexamples(FORGETFUL, log)
    assert first.looks_random and log[first.diverges_from].digest != log[first.at].digest


def test_outcomes_are_merged_by_state_and_capped():
    twice = changed(COINS, 'chance("coin", [0, 1])', 'chance("coin", [0, 1]) + chance("coin", [0, 1])')
    twin = Simulator(twice)
    found = outcomes(twin, twin.namespace["S"](), Action(2))
    assert [(odds, state.purse) for odds, state in found] == [(0.5, 1), (0.25, 0), (0.25, 2)]
    with pytest.raises(ContractError, match="over 4,096 ways"):
        outcomes(Simulator(twice.replace("[0, 1]", "range(65)")), found[0][1], Action(2))


def test_the_odds_are_learned_from_the_log():
    log = played(COINS, [1] * 300, weights=[4, 1])
    draws = fitted(COINS, log)
    dice.clear()
    _, replay = judged(COINS, log, draws)
    twin, start = replay.twin, replay.first
    (odds, likeliest), _ = outcomes(twin, start, Action(1))
    assert (likeliest.x, odds, draws.bits) == (1, pytest.approx(0.8, abs=0.06), 300)
    luck = random.Random(0)
    assert 210 < sum(sample(twin, start, Action(1), luck).x == 1 for _ in range(300)) < 270


@given(st.lists(st.sampled_from([0, 1, 2, 2, 2, 3, 4]), max_size=30), st.integers(0, 99))
def test_draws_are_found_for_any_true_log_however_late_they_show(actions, seed):
    """A win or a loss is all that some draws ever show."""
    log = played(COINS, actions, seed)
    verdict, _ = judged(COINS, log, fitted(COINS, log))
    assert (verdict.clean, verdict.goal_faults) == (True, {})


def test_a_draw_must_be_on_record_and_true():
    log = played(COINS, [1, 3])
    [(_, [(name, taken, options)])] = fitted(COINS, log).since(0).items()
    assert UNDRAWN in judged(COINS, log, Draws())[0].error
    true = 1, [(name, taken, options)]
    for forged, at in [
        ([(1, [(name, 1 - taken, options)])], 1),
        ([(1, [(name, taken, 9)])], 1),
        ([true, (2, true[1])], 2),
    ]:
        assert judged(COINS, log, Draws().revised(0, forged))[0].first_mismatch == at


def test_a_frame_that_no_draw_explains_is_one_mismatch_shown_beside_the_nearest_outcome():
    marked = changed(COINS, "    return g", "    g[5, 5] = s.x == 63\n    return g")
    log = played(marked, [1, 1, 1], weights=[0, 1])
    verdict, replay = judged(COINS, log, fitted(COINS, log))
    assert verdict.mismatches == (1,)
    assert (unpack(replay.frames([1])[1])[0] != log[1].frame).sum() == 1


def test_a_hole_is_fitted_among_draws():
    log = played(changed(COINS, "9, 8", "9, 8 + (s.x == 2)"), [1, 1, 1], weights=[1, 0])
    holed = changed(COINS, "9, 8", '9, 8 + (s.x == hole("spot", range(9)))')
    assert judged(holed, log, fitted(holed, log))[0].clean


def test_skins_are_learned_among_hidden_draws():
    log = played(COINS, [1, 2, 1, 2, 2, 3, 1, 2, 3], weights=[1, 2])
    on_skins = changed(
        COINS, "g[0, s.x], g[1, s.shown] = 9, 8", 'skin(g, "a", 0, s.x, 1, 1); skin(g, "b", 1, s.shown, 1, 1)'
    )
    assert judged(on_skins, log, fitted(on_skins, log))[0].clean


def test_a_crash_on_one_option_is_reported():
    fitter = Fitter(Simulator(changed(COINS, "[0, 1]", '[0, "1"]')), played(COINS, [2]))
    fitter.repair(0, 60)
    assert "TypeError" in fitter.fault


def test_the_gate_follows_revised_draws_without_loading_the_twin_again(local_sandbox, monkeypatch):
    log, twin = played(COINS, [2, 2, 2, 1, 3, 2, 2, 4, 2, 1, 4, 0, 2, 2, 2, 3], weights=[1, 3]), Twin(COINS)
    predictor, lab, revisions = Predictor(local_sandbox), Lab(local_sandbox), 0
    predictor.replay(twin, log[:1])
    worker, loads = predictor._follower._worker, []
    call = worker.call
    monkeypatch.setattr(worker, "call", lambda request, **how: loads.append(how["fresh"]) or call(request, **how))
    for end in range(1, len(log)):
        [prediction], _ = predictor.predict(twin, log[:end], [log[end].action])
        assert bool(prediction.outcomes) == (log[end].action.id in (1, 2))
        assert not prediction.outcomes or log[end].digest in prediction.outcomes
        old, twin = twin, lab.fit(twin, log[: end + 1], end).twin
        revisions += (old.draws.first_difference(twin.draws) or end) < end
        verdict = predictor.replay(twin, log[: end + 1])
        assert (verdict.clean, verdict.twin, twin.rules_id) == (True, twin.id, old.rules_id)
    assert revisions and not any(loads)
    assert Predictor(local_sandbox).replay(twin, log) == verdict
