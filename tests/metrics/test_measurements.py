import json
import shutil
from itertools import pairwise

import numpy as np
import pytest
from typer.testing import CliRunner

import twin
from tests.conftest import TWINS
from tests.metrics.scripted import FALSE_GOAL, MAZE, TRUE_GOAL, play_scripted
from tests.model_server import Call, ModelServer
from tests.sweeps.conftest import Threads
from twin.cli.main import app
from twin.errors import BadInputError
from twin.evals.metrics import measure, measure_sweep
from twin.evals.metrics.figures import Figures, Measurements, goal_plan_correlation
from twin.evals.metrics.shares import Share
from twin.evals.metrics.story import Story
from twin.evals.metrics.untaken import cells_holding, untaken_pairs
from twin.games.folders import PRACTICE
from twin.journal.result import Result


@pytest.fixture(scope="module")
def scripted(tmp_path_factory):
    return play_scripted(tmp_path_factory.mktemp("scripted"))


def counts(figures):
    return {name: (share.count, share.of) for name, share in figures}


def test_a_known_story_gives_the_figures_worked_out_by_hand(scripted):
    measured = measure(scripted.run, untaken=0)
    found = counts(measured.figures)
    cells = found.pop("predicted_cells")
    assert found == {
        "against_humans": (44, 13 + 23 + 46),
        "fewer_than_humans": (3, 3),
        "probes": (1, 44),
        "predicted": (43, 44),
        "predicted_first_seen": (43, 44),
        "predicted_untaken": (0, 0),
        "error_cells": (0, 0),
        "first_goal_right": (2, 3),
        "goal_precision": (3, 4),
        "goal_recall": (3, 3),
        "labels": (44, 3),
        "refutations": (1, 1),
        "false_goals_early": (0, 1),
        "false_goals_midway": (1, 1),
        "false_goals_late": (0, 1),
        "plan_success": (3, 4),
    }
    log = Story.read(scripted.run).log
    changed = [(old.frame != new.frame).sum() for old, new in pairwise(log) if not new.cleared]
    assert cells == (sum(changed[1:]), sum(changed))  # the starting twin predicts that nothing changes
    assert measured.result == scripted


def test_hypotheses_have_their_predicate_their_actions_and_their_fate(scripted):
    found = measure(scripted.run, untaken=0).hypotheses
    assert [(one.level, one.first, one.last, one.fate) for one in found] == [
        (0, 2, 2, "refuted"),
        (0, 3, 5, "confirmed"),
        (1, 6, 17, "confirmed"),
        (2, 18, 44, "confirmed"),
    ]
    assert [one.predicate for one in found[:2]] == [
        f"def goal_reached(state):\n    {goal}" for goal in (FALSE_GOAL, TRUE_GOAL)
    ]


def play_script(out, script, actions):
    with ModelServer(script) as server:
        twin.play("maze", author="model", base_url=server.url, out=out, max_actions=actions)
    return measure(out, untaken=0)


def test_a_pair_taken_again_after_a_reset_is_not_first_seen(tmp_path):
    script = [Call("play", {"probe": [4]}), Call("edit", {"source": MAZE, "probe": [0, 4, 2]})]
    figures = counts(play_script(tmp_path, script, 4).figures)
    assert (figures["predicted"], figures["predicted_first_seen"], figures["probes"]) == ((3, 4), (2, 3), (4, 4))


def test_a_win_by_accident_counts_against_recall_and_the_first_hypothesis(tmp_path):
    blind = MAZE.replace(TRUE_GOAL, "return False")
    figures = counts(play_script(tmp_path, [Call("edit", {"source": blind, "probe": [4, 4, 4, 2, 2]})], 5).figures)
    assert (figures["goal_recall"], figures["goal_precision"], figures["first_goal_right"]) == ((0, 1), (0, 0), (0, 1))
    assert figures["refutations"] == (0, 1)


def test_a_goal_not_yet_reached_is_open_and_not_counted(tmp_path):
    measured = play_script(tmp_path, [Call("edit", {"source": MAZE})], 3)
    assert [one.fate for one in measured.hypotheses] == ["open"]
    assert measured.figures.first_goal_right.share is None


def test_untaken_pairs_are_all_the_others_once_each(scripted):
    story = Story.read(scripted.run)
    pairs = [(story.log[at].digest, action) for at, action in untaken_pairs(story)]
    assert len(pairs) == len(set(pairs)) == 44 * 3
    assert not story.foresight.seen.intersection(pairs)


def test_untaken_actions_expose_a_rule_that_play_never_tested(tmp_path):
    """Shortest routes never walk into a wall, so a twin that thinks it free predicts all of them."""
    lazy = tmp_path / "lazy.py"
    lazy.write_text(MAZE.replace("state.left - 1", "state.left - (not blocked)"))
    shares = {}
    for name, path in (("true", TWINS / "maze.py"), ("lazy", lazy)):
        result = twin.play("maze", twin=path, out=tmp_path / name, max_actions=5)
        shares[name] = counts(measure(result.run).figures)
        assert twin.resume(result.run).head == result.head
    assert shares["true"]["predicted"] == shares["lazy"]["predicted"] == (5, 5)
    assert (shares["true"]["predicted_untaken"], shares["true"]["error_cells"]) == ((15, 15), (0, 0))
    assert 0 < shares["lazy"]["predicted_untaken"][0] < 15
    assert 0 < shares["lazy"]["error_cells"][0] <= 5  # one cell of the bar for each action


@pytest.mark.parametrize(("errors", "cells"), [([90, 10], 1), ([89, 11], 2), ([1] * 10, 9), ([], 0)])
def test_the_fewest_cells_that_hold_nine_tenths_of_the_error(errors, cells):
    assert cells_holding(np.array([0, *errors[::-1]])).count == cells


def test_saved_figures_are_kept_only_while_the_log_is_the_same(tmp_path):
    twin.play("maze", twin=TWINS / "maze.py", out=tmp_path, max_actions=2)
    assert measure(tmp_path, untaken=4).figures.predicted_untaken.of == 4
    assert measure(tmp_path, untaken=0).figures.predicted_untaken.of == 4
    twin.resume(tmp_path, max_actions=3)
    assert measure(tmp_path, untaken=0).figures.predicted_untaken.of == 0


def test_a_game_that_has_moved_costs_only_the_figures_that_need_it(tmp_path):
    games = shutil.copytree(PRACTICE / "maze", tmp_path / "games")
    twin.play("maze", games_dir=games, twin=TWINS / "maze.py", out=tmp_path / "run", max_actions=2)
    moved = games.rename(tmp_path / "moved")
    measured = measure(tmp_path / "run")
    assert "does not exist" in measured.untaken_note
    assert (measured.figures.predicted.of, measured.figures.predicted_untaken.of) == (2, 0)
    assert measure(tmp_path / "run", games_dir=moved).figures.predicted_untaken.of == 6
    with pytest.raises(BadInputError, match="does not exist"):
        measure(tmp_path / "run", games_dir=games)


def test_a_sweep_pools_counts_and_can_keep_its_games_to_itself(tmp_path, monkeypatch):
    monkeypatch.setattr("twin.evals.sweeps.sweeping.Processes", Threads)
    twin.sweep(["maze"], twin=TWINS / "maze.py", seeds=2, jobs=1, max_actions=6, out=tmp_path / "a", progress="nothing")
    moved = (tmp_path / "a").rename(tmp_path / "b")
    figures = counts(measure_sweep(moved, lambda run: measure(run, untaken=0)).figures)
    assert (figures["predicted"], figures["against_humans"]) == ((12, 12), (10, 26))
    printed = CliRunner().invoke(app, ["measure", str(moved), "--untaken", "0", "--totals-only", "--json"]).stdout
    assert json.loads(printed)["figures"]["goal_recall"] == {"count": 2, "of": 2, "share": 1}
    assert "maze" not in printed


def test_the_table_names_each_figure(scripted):
    lines = CliRunner().invoke(app, ["measure", str(scripted.run), "--untaken", "0"]).stdout.splitlines()
    assert lines[0] == "Score 100.00: 3 of 3 levels in 44 actions"
    rows = {" ".join(line.split()) for line in lines}
    assert {
        "Goal precision per action 75.0% 3 / 4 21.4%",
        "Dynamics labels to goal labels 14.7 to 1 44 / 3 65 to 1",
    } <= rows


def test_the_correlation_is_over_games_with_their_seeds_pooled():
    def run(game, claims, plans):
        figures = Figures(goal_precision=Share(count=claims, of=4), plan_success=Share(count=plans, of=4))
        return Measurements(result=Result(game_id=game, status="won"), figures=figures, levels=[], hypotheses=[])

    runs = [run("a", 0, 0), run("a", 2, 2), run("b", 2, 3), run("c", 3, 2)]
    assert goal_plan_correlation(runs) == pytest.approx(0.5)  # of (1, 1), (2, 3) and (3, 2)
    assert goal_plan_correlation(runs[:3]) is None
    assert goal_plan_correlation([run(game, 4, plans) for plans, game in enumerate("abc")]) is None


def test_bad_input_names_its_cause(scripted, tmp_path):
    with pytest.raises(BadInputError, match="is not a run"):
        measure(tmp_path)
    with pytest.raises(BadInputError, match="untaken must be"):
        measure(scripted.run, untaken=-1)
