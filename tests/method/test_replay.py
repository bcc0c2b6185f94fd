import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.method.toys import ROOM, changed, played, verdict_on
from twin.contract import Simulator
from twin.counterexamples import first_causes, rank
from twin.frames import unpack
from twin.novelty import new_kinds, untried
from twin.replay import Replay
from twin.script import script_of

WIN = [2, 2, 4, 4, 4]
NO_LEFT = changed(ROOM, "3: (0, -1)", "3: (0, 0)")


def counterexamples(source, log):
    verdict, replay = verdict_on(source, log), Replay(Simulator(source))
    replay.feed(script_of(log))
    frames = replay.frames(at for at in first_causes(verdict) if at not in verdict.errors)
    return rank(verdict, log, {at: unpack(packed)[0] for at, packed in frames.items()})


@given(st.lists(st.integers(1, 4), max_size=25), st.integers(0, 63), st.integers(0, 63), st.integers(0, 25))
def test_one_wrong_cell_anywhere_is_found(actions, y, x, when):
    log = played(changed(ROOM, "return s.dot == s.exit", "return False"), actions)
    assert verdict_on(ROOM, log).clean
    flawed = changed(ROOM, "    return g", f"    g[{y}, {x}] ^= s.used == {when}\n    return g")
    assert verdict_on(flawed, log).mismatches == ((when,) if when <= len(actions) else ())


def test_the_script_holds_no_frame_that_must_be_predicted():
    log = played(ROOM, [*WIN, 4, 0, 2])
    assert [at for at, cue in enumerate(script_of(log)) if cue.first_frame] == [0, 5, 7]


@pytest.mark.parametrize(("goal", "faults"), [("False", {"missed_win": 5}), ("s.dot[0] == 2", {"false_goal": 4})])
def test_a_wrong_goal_is_reported_and_leaves_the_replay_clean(goal, faults):
    verdict = verdict_on(changed(ROOM, "s.dot == s.exit", goal), played(ROOM, WIN))
    assert (verdict.clean, verdict.goal_faults) == (True, faults)


def test_follow_on_errors_do_not_bury_the_first_cause():
    log = played(ROOM, [4, 3, 2, 2, 1, 0, 4, 4, 3, 2])
    [example] = counterexamples(NO_LEFT, log)
    assert (example.at, example.kind, example.alike, example.wrong_cells) == (2, "wrong_step", (9,), 2)
    assert len(verdict_on(NO_LEFT, log).mismatches) == 6


def test_a_crash_and_a_level_that_does_not_parse_are_told_apart():
    broken = changed(changed(ROOM, "(2 + level, 3 + 2 * level)", "[(2, 3)][level]"), "1: (-1, 0), ", "")
    crash, parse = counterexamples(broken, played(ROOM, [1, *WIN]))
    assert (crash.kind, crash.at, parse.kind, parse.at) == ("crash", 1, "parse", 6)
    assert "KeyError" in crash.error
    assert "in parse" in parse.error


def test_one_frame_and_action_with_two_results_means_hidden_state():
    log = played(changed(ROOM, "0, 40)", "0, 200)"), [1, 1])
    [example] = counterexamples("def step(grid, action): return grid", log)
    assert (example.kind, example.at, example.conflicts_with) == ("hidden_state", 2, 1)


def test_only_patterns_that_no_earlier_level_showed_are_new():
    assert new_kinds(played(ROOM, WIN)) == []
    adorned = changed(ROOM, "    return g", "    g[20:22, 20] = 11 * (s.exit[0] - 2)\n    return g")
    assert [found.sprite for found in new_kinds(played(adorned, WIN))] == ["b b"]


def test_untried_actions_are_counted_from_the_levels_start():
    assert [action.id for action in untried(played(ROOM, [*WIN, 1, 4]))] == [2, 3]
