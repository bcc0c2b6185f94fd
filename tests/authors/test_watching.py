"""Skins, mending and watching, as an author meets them."""

import pytest

from tests.conftest import TWINS
from twin.evals.audit import audit
from twin.evals.playing import play_on
from twin.evals.tool_calls import use_tool
from twin.graph import runs
from twin.graph.context import Context
from twin.journal.result import result_of
from twin.sandbox.searcher import Searcher

MAZE = (TWINS / "maze.py").read_text()
NO_BAR = MAZE.replace("    bar(grid[63], state.left, 64, full=10, empty=3)\n", "")
CANNOT_GO_DOWN = "2: (TILE, 0)", "2: (0, 0)"
LOOKUP_TABLE = """
from twin.kit import *
def seen(grid, action): return text(grid), action.x, action.y
def learn(grid, action, frame): facts[seen(grid, action)] = text(frame)
def step(grid, action): return art(facts.get(seen(grid, action), grid))
"""


class Author:
    def __init__(self, run):
        self.run = run

    def __call__(self, name, **args):
        return use_tool(self.run, name, args).text

    @property
    def result(self):
        return result_of(self.run.history)


@pytest.fixture
def author(tmp_path, request):
    settings = {"game": "maze", **getattr(request, "param", {})}
    with runs.start(settings.pop("game"), Context(author="external", out=tmp_path, **settings)) as run:
        play_on(run)
        yield Author(run)


def test_a_twin_with_no_sprite_wins_in_one_turn(author):
    author("edit", source=(TWINS / "maze_on_skins.py").read_text())
    result = author.result
    assert (result.status, result.author_turns, result.memorised_cells) == ("won", 1, 0)
    assert result.predicted_share > 0.9 and audit(result.run).clean


def test_a_watched_probe_runs_to_its_end_and_is_counted_as_memorised(author):
    text = author("play", probe=[2, 2, 4], watch=True)
    assert "#1-2 2 ->" in text and "Memorised, not explained: 3 frames" in text
    result = author.result
    assert (result.actions, result.predicted_share) == (3, 0) and result.memorised_cells
    assert audit(result.run).clean


def test_an_edit_must_explain_the_watched_steps_unless_it_watches_too(author):
    author("play", probe=[2, 2], watch=True)
    wrong = MAZE.replace(*CANNOT_GO_DOWN)
    assert "Dynamics wall" in author("edit", source=wrong, probe=[4])
    assert author.result.actions == 2
    author("play", probe=[4], watch=True)
    assert author.result.actions == 3
    assert "Plan, 2 actions" in author("edit", source=MAZE, hold=True)
    assert author.result.memorised_cells == 0


def test_an_unexplained_region_is_memorised_and_the_rest_still_halts_play(author):
    text = author("edit", source=NO_BAR.replace(*CANNOT_GO_DOWN), probe=[4, 4, 4, 2, 2], unexplained=[63, 0, 63, 63])
    assert "#4, action 2" in text and author.result.actions == 4 and "Memorised" not in text
    author("edit", source=NO_BAR)
    assert author.result.status == "won" and author.result.memorised_cells


def test_a_condition_ends_a_probe_and_the_reply_has_what_was_asked_for(author):
    text = author("edit", source=MAZE, probe=[1] * 9, stop_if="s.left == 61", show=["s.left * 2", "objects"])
    assert author.result.actions == 3
    assert all(part in text for part in ("stop_if ended", "Not played: 1 1 1 1 1 1", "s.left * 2 = 122", "Plan, 5"))
    assert "NameError" in author("play", probe=[1, 1], stop_if="nonsense") and author.result.actions == 4


def test_a_stray_cell_is_mended_with_no_author(author):
    speck = MAZE.replace("    return grid\n", "    grid[0, 0] ^= state.left == 62\n    return grid\n")
    assert "The harness mended: #2 1 cells" in author("edit", source=speck, onward=False)
    assert author.result.levels_completed == 1


def test_a_plan_is_searched_for_once_across_hold_and_new_skins(author, monkeypatch):
    searched, plan = [], Searcher.plan
    monkeypatch.setattr(
        Searcher, "plan", lambda own, twin, log, *rest: searched.append(len(log)) or plan(own, twin, log, *rest)
    )
    author("edit", source=(TWINS / "maze_on_skins.py").read_text(), hold=True)
    author("play")
    assert (author.result.status, searched) == ("won", [1, 6, 18])


@pytest.mark.parametrize("author", [{"game": "lamps"}], indirect=True)
def test_a_lookup_table_gets_low_figures_and_its_clicks_halt_at_a_lesson(author):
    assert "other clicks were not sent" in author("edit", source=LOOKUP_TABLE, probe=[[6, 12, 31]] * 30)
    assert author.result.actions == 1
    author("play", probe=[[6, 12, 31]] * 9, watch=True)
    assert author.result.predicted_exactly == author.result.predicted_share == 0


@pytest.mark.parametrize("author", [{"max_level_actions": 40}, {}], indirect=True)
def test_a_brief_gives_the_actions_left_unless_that_would_give_away_the_baseline(author):
    text = author("play", probe=[2])
    assert (", 39 left" in text) == ("left" in text.splitlines()[3]) == (author.run.settings.max_level_actions == 40)


@pytest.mark.parametrize("author", [{"preset": "paper"}], indirect=True)
def test_the_papers_method_has_no_watching_no_skins_and_a_shallow_search(author):
    assert "are off in this run" in author("play", probe=[2], watch=True)
    assert "Dynamics wall" in author("edit", source=(TWINS / "maze_on_skins.py").read_text(), probe=[4])
    assert "out of depth" in author("edit", source=MAZE, onward=True)
    assert author.result.levels_completed == 1


@pytest.mark.parametrize("author", [{"max_level_actions": 9}], indirect=True)
def test_a_plan_that_takes_most_of_the_actions_left_goes_to_the_author_once(author):
    assert "Half of the actions left" in author("edit", source=MAZE) and author.result.actions == 0
    author("play")
    assert author.result.levels_completed == 1
