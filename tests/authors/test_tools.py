"""Every tool, as the `external` author calls it."""

import re
from pathlib import Path

import pytest

import twin
from tests.conftest import TWINS
from tests.external import current_brief, use_tool
from twin.authors.looking import VIEWS
from twin.changes import Fit
from twin.errors import BadInputError
from twin.evals import tool_calls
from twin.graph import runs
from twin.journal.result import result_of

NO_GOAL = "\ndel goal_reached\n"


@pytest.fixture
def run(tmp_path):
    twin.play(author="external", out=tmp_path / "run")
    return tmp_path / "run"


def call(run, name, **args):
    return use_tool(run, name, args).text


def actions(run):
    return [entry.action.id for entry in runs.read(run).log[1:]]


def patch(old, new):
    return f"<<<<<<<\n{old}\n=======\n{new}\n>>>>>>>"


def test_a_probe_stops_at_the_first_surprise_and_nothing_plays_until_it_is_mended(run):
    text = call(run, "play", probe=[2, 2, 4])
    assert "# Dynamics wall" in text
    assert "Not played: 2 4" in text
    assert "twin | real" in text
    assert "nothing can be played until the replay is clean" in call(run, "play", probe=[4])
    assert actions(run) == [2]


def test_hold_shows_the_plan_without_playing_it(run, maze_source):
    assert "Plan, 5 actions" in call(run, "edit", source=maze_source, hold=True)
    assert actions(run) == []


def test_a_new_kind_calls_for_a_brief_only_if_parse_ignores_it_and_the_author_has_not_waived_it(tmp_path, maze_source):
    blind = maze_source.replace("find(grid, KEY), find(grid, DOOR)", "[], []")
    texts = []
    for name, edit in {
        "a": {"source": blind},
        "b": {"source": blind, "onward": True},
        "c": {"source": maze_source},
    }.items():
        twin.play(author="external", out=tmp_path / name)
        texts.append(call(tmp_path / name, "edit", **edit))
    assert ["taken by parse for background" in text for text in texts] == [True, False, False]
    assert "The run has ended (won)" in texts[2]


def test_a_goal_that_holds_on_a_first_frame_goes_to_the_author_before_any_action(run, maze_source):
    weak = maze_source + "def goal_reached(s): return s.player in s.board.exits or bool(s.board.keys)"
    assert "goal_reached already holds" in call(run, "edit", source=weak, onward=True)
    assert len(actions(run)) == 5


def test_a_good_source_is_kept_when_its_probe_is_refused(run, maze_source):
    assert "The edit is kept" in call(run, "edit", source=maze_source, probe=[7])
    assert (runs.read(run).twin.source, actions(run)) == (maze_source, [])


def test_a_probe_may_lead_on_to_a_target(run, maze_source):
    call(run, "edit", source=maze_source, probe=[1], until="s.left == 61", hold=True)
    assert len(actions(run)) == 3 and actions(run)[0] == 1


def test_no_result_is_dropped_however_long_the_turn_and_nothing_is_printed_again(run):
    with runs.find(run) as held:
        for number in range(12):
            text = tool_calls.use_tool(held, "python", {"code": f"print({number}, 'x' * 5900)"}).text
            assert text.startswith(f"{number} xxx") and "def step" not in text


def test_an_author_can_demand_a_brief_at_a_level_with_nothing_new(run, maze_source):
    assert "Level 2 of 3" in call(run, "edit", source=maze_source, onward=False)
    assert "Level 3 of 3" in call(run, "play")


def test_the_twins_own_description_is_in_the_brief(run, maze_source):
    described = maze_source + "def describe(state): return f'{state.left} steps left'"
    assert "63 steps left" in call(run, "edit", source=described, probe=[1], hold=True)
    assert "63 steps left" in call(run, "play", hold=True)


def test_until_plans_for_a_target(run, maze_source):
    assert "Your turn" in call(run, "edit", source=maze_source, until="s.left == 62", hold=True)
    assert len(actions(run)) == 2


def test_an_edit_that_makes_the_replay_worse_can_be_undone(run, maze_source):
    call(run, "edit", source=maze_source, probe=[2, 2], hold=True)
    assert "frames are wrong" in call(run, "edit", patch=patch("full=10", "full=11"))
    assert "the replay is clean" in call(run, "edit", undo=True, hold=True)
    assert runs.read(run).twin.source == maze_source


def test_a_patch_with_no_old_text_appends(run):
    call(run, "edit", patch="<<<<<<<\n=======\nLAST = 1\n>>>>>>>", hold=True)
    assert runs.read(run).twin.source.endswith("return state\nLAST = 1\n")


def test_fitted_holes_are_reported_once_and_outlive_an_edit(tmp_path):
    twin.play("ferry", author="external", out=tmp_path)
    text = call(tmp_path, "edit", source=(TWINS / "ferry.py").read_text(), probe=[1, 2, 1, 2], hold=True)
    [fitted] = re.findall(r"fuel\[0\]=\d+", text)
    versions = len(runs.read(tmp_path).versions)
    assert fitted not in call(tmp_path, "edit", patch=patch("TILE = 7", "TILE = 7  # cells"), hold=True)
    assert fitted.partition("=")[2] in str(runs.read(tmp_path).twin.holes)
    assert len(runs.read(tmp_path).versions) == versions + 1


def test_learned_facts_are_kept_when_an_edit_has_no_time_to_learn_them_again(run, maze_source, monkeypatch):
    learner = maze_source.replace("empty=3", "empty=facts.get('empty', 0)").replace("Const, bar", "Const, facts, bar")
    learner += "def learn(state, action, frame): facts['empty'] = frame[63, 63]"
    assert "learn wrote 1 facts" in call(run, "edit", source=learner, probe=[1], hold=True)
    monkeypatch.setattr("twin.sandbox.lab.Lab.fit", lambda lab, twin, *_, **__: Fit(twin, out_of_time=True))
    assert "the replay is clean" in call(run, "edit", source=learner + "\n", hold=True)


@pytest.mark.parametrize(
    ("name", "args", "reason"),
    [
        ("edit", {"patch": patch("absent", "")}, "occurs 0 times"),
        ("edit", {"patch": "no markers"}, "not made of"),
        ("edit", {"undo": True}, "no earlier edit"),
        ("edit", {"source": "x", "undo": True}, "exactly one"),
        ("play", {"probe": [[6, 64, 0]]}, "is not a click"),
        ("play", {"probe": [7]}, "cannot be sent"),
        ("look", {"views": ["x-ray"]}, "no view"),
        ("look", {"views": ["rows"], "at": 9}, "entries 0 to 0"),
        ("look", {"views": ["rows"], "region": [9, 9, 0, 0]}, "a region is"),
    ],
)
def test_a_bad_call_names_its_cause_and_changes_nothing(run, name, args, reason):
    assert reason in call(run, name, **args)
    assert (actions(run), len(runs.read(run).versions)) == ([], 1)


def test_an_opening_reset_is_never_sent(run):
    assert "would restart the whole game" in call(run, "play", probe=[0])
    assert actions(run) == []


def test_an_unknown_tool_or_argument_is_bad_input(run):
    for name, args in (("act", {}), ("play", {"actions": [1]})):
        with pytest.raises(BadInputError, match=r"no tool|actions"):
            call(run, name, **args)


def test_every_view_shows_what_it_names(run, maze_source):
    call(run, "edit", source=maze_source, onward=False)
    call(run, "play", probe=[2], hold=True)
    call(run, "edit", source=maze_source + NO_GOAL, hold=True)
    expected = {
        "frame": "fill",
        "rows": "x 0123456789",
        "objects": "90 4x4",
        "tiles": "Lattice(size=6",
        "change": "->",
        "mismatch": "The twin is right at #6",
        "animation": "#6 has no animation",
        "win": "#5\n",
        "log": "#5 action 4: level cleared",
        "twin": "def parse",
        "goals": "as on every win so far",
    }
    assert {*expected, "picture"} == VIEWS.keys()
    for view, words in expected.items():
        assert words in call(run, "look", views=[view]), view
    assert len(use_tool(run, "look", {"views": ["picture"], "region": [0, 0, 9, 9]}).pictures) == 1
    assert "#5 has 2 frames" in call(run, "look", views=["animation"], at=5)


def test_scratch_python_sees_the_log_and_the_twin_and_its_output_is_bounded(run, maze_source):
    call(run, "edit", source=maze_source, probe=[2], hold=True)
    assert call(run, "python", code="print(len(log), state_at(1).left, TILE); show(art('12 34'))").split() == [
        *["2", "63", "6", "12", "34"]
    ]
    assert "scratch.py line 1" in call(run, "python", code="1 / 0")
    assert len(call(run, "python", code="print('x' * 10**6)")) < 10_000


def test_notes_are_kept(run):
    call(run, "notes", text="walls are grey")
    assert runs.read(run).conversation.notes == "walls are grey"


def test_with_no_goal_the_harness_finds_one_without_the_author(run, maze_source):
    call(run, "edit", source=maze_source + NO_GOAL, onward=True)
    result = result_of(runs.read(run))
    assert (result.status, result.author_turns) == ("won", 1)


def test_a_refuted_goal_is_not_planned_for_again(run, maze_source):
    text = call(run, "edit", source=maze_source + "def goal_reached(state): return state.left == 63")
    assert "goal_reached is true at #1, where the level did not end" in text
    assert len(actions(run)) == 1


def test_no_brief_names_the_game_or_its_folder(run):
    text = current_brief(run).text.lower()
    assert "maze" not in text
    assert str(Path(run).parent).lower() not in text
