"""What Plan decides, case by case, on the practice maze."""

import pytest

from tests.conftest import TWINS
from twin.frames import RESET, Action
from twin.graph import runs
from twin.graph.context import Context
from twin.graph.decision import UNGUIDED_ACTIONS, decide
from twin.graph.sending import send
from twin.journal.entries import Aim, Brief
from twin.version import IDENTITY, Twin

MAZE = (TWINS / "maze.py").read_text()
NO_GOAL = MAZE + "del goal_reached"
UNREACHABLE = MAZE + "def goal_reached(state): return False"
FALSE_GOAL = MAZE + "def goal_reached(state): return state.left == 63"
GUESSING = UNREACHABLE + "\nfrom twin.kit import unknown\nsure = step\ndef step(s, a): return unknown(sure(s, a))"
CRASHING = MAZE + "def step(state, action): 1 / 0"

BRIEF, GO = Brief(0, "GoalWall", "first_sight", "", []), Aim("goal")
UP, FIRST_LEVEL = Action(1), [Action(button) for button in (4, 4, 4, 2, 2)]


def probe(*actions, **options):
    return Aim("probe", "", list(actions), outlasts_surprise=True, **options)


# The twin, what has happened, and then the obstacle or the route's purpose, with its number of actions.
CASES = {
    "no twin yet": (IDENTITY.source, [], "first_sight", 0),
    "a brief is unanswered": (MAZE, [BRIEF], "authors_turn", 0),
    "a goal in reach": (MAZE, [], "goal", 5),
    "a probe comes before the goal": (MAZE, [BRIEF, probe(UP, UP)], "probe", 2),
    "a target": (MAZE, [BRIEF, probe(until="s.left == 61")], "probe", 3),
    "a target out of reach": (MAZE, [BRIEF, probe(until="False")], "no_plan", 0),
    "an ended probe leads on to the goal": (MAZE, [BRIEF, probe(UP), UP], "goal", 5),
    "a held probe shows the plan": (MAZE, [BRIEF, probe(UP, hold=True), UP], "probe_done", 5),
    "a held probe that clears a level": (
        MAZE,
        [BRIEF, probe(*FIRST_LEVEL, UP, hold=True), *FIRST_LEVEL],
        "probe_done",
        12,
    ),
    "an ended probe with no goal": (NO_GOAL, [BRIEF, probe(UP), UP], "probe_done", 0),
    "no goal": (NO_GOAL, [], "no_goal", 0),
    "a goal out of reach": (UNREACHABLE, [], "no_plan", 0),
    "a refuted goal": (FALSE_GOAL, [UP], "goal_fault", 0),
    "only guesses are left": (GUESSING, [], "unknown", 1),
    "a lost attempt": (MAZE, [UP] * 64, "reset", 1),
    "a RESET that would restart the game": (MAZE, [BRIEF, probe(RESET)], "fault", 0),
    "a probe that the twin cannot predict": (CRASHING, [BRIEF, probe(UP)], "fault", 0),
    "a level that the author asked to see": (MAZE, [BRIEF, Aim("goal", onward=False), *FIRST_LEVEL], "new_level", 12),
    "onward outlives a later aim": (MAZE, [BRIEF, Aim("goal", onward=True), BRIEF, GO, *FIRST_LEVEL], "goal", 12),
    "a new level, with no author to ask": (MAZE, FIRST_LEVEL, "goal", 12),
}


@pytest.fixture
def decided(tmp_path, local_sandbox):
    def play(source, events, author="external", unguided=0):
        with runs.start("maze", Context(author=author, out=tmp_path), twin=Twin(source)) as run:
            run.equipment.sandbox = local_sandbox
            for event in events:
                aim = run.history.agenda.aim
                send(run, event, aim.purpose if aim else "goal") if isinstance(event, Action) else run.history.record(
                    event
                )
            run.history.agenda.unguided_actions = unguided
            assert run.bench.verdict().clean
            decision = decide(run.bench)
        return decision.obstacle or decision.purpose, len(decision.actions)

    return play


@pytest.mark.parametrize("case", CASES)
def test_the_decision(decided, case):
    source, events, *expected = CASES[case]
    assert list(decided(source, events)) == expected


def test_the_harness_explores_only_so_long_for_an_author_that_it_briefs(decided):
    assert decided(GUESSING, [], unguided=UNGUIDED_ACTIONS) == ("unguided", 0)


@pytest.mark.parametrize(("source", "expected"), [(IDENTITY.source, ("authors_turn", 0)), (MAZE, ("goal", 5))])
def test_an_author_that_plans_for_itself_is_searched_for_only_in_a_twin_that_it_did_not_write(
    decided, source, expected
):
    assert decided(source, [], author="builtin") == expected
