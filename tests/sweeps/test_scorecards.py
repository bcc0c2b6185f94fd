"""The commands that reach a scorecard, against the toolkit's own server."""

import json

import pytest

import twin
from tests.arc_server import arc_server
from tests.conftest import TWINS
from twin.evals.sweeps.results import Sweep
from twin.graph import runs
from twin.graph.context import Context

MAZE = TWINS / "maze.py"


@pytest.fixture
def arc(tmp_path, monkeypatch):
    with arc_server(cache=tmp_path / "cache") as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.mark.parametrize("mode", ["--online", "--competition"])
def test_an_online_sweep_shares_one_scorecard_and_scores_as_the_server_does(command, arc, mode):
    command = ["eval", mode, "--max-actions", 14, "--jobs", 1, "--out", "out", "--json"]
    results = json.loads(command(*command).stdout)
    [card] = arc.closed
    assert 0 < results["score"] == pytest.approx(card.score) == results["official_score"] < 100
    assert (results["scorecard"], results["actions"]) == (card.card_id, len(arc.applied))
    assert json.loads(command(*command).stdout) == results and len(arc.plays) == 3
    print(f"{mode}: local {results['score']:.4f}, server {card.score:.4f}")


def test_one_game_online_scores_as_the_server_does(command, arc):
    result = json.loads(command("play", "maze", "--online", "--twin", MAZE, "--json").stdout)
    assert (result["score"], result["actions"]) == (arc.closed[0].score, len(arc.applied))


def test_a_sweeps_first_seed_is_submitted_mistakes_included(command, arc, tmp_path):
    results = twin.sweep(out=tmp_path / "out", player="random", max_actions=30, seeds=2, jobs=1)
    card = json.loads(command("submit", "out", "--competition", "--json").stdout)
    assert "replay" in arc.closed[0].tags and len(card["games"]) == 3
    for game, played in zip(card["games"], results.games, strict=False):
        assert arc.actions(game["game_id"]) == [entry.action for entry in runs.read(played.run).log[1:]]
        assert game["score"] == pytest.approx(game["local_score"])


def test_a_run_is_submitted_for_the_score_that_it_had(command, arc):
    result = json.loads(command("play", "lamps", "--max-actions", 14, "--out", "run", "--json").stdout)
    done = command("submit", "run")
    assert 0 < result["score"] == pytest.approx(arc.closed[0].score)
    assert done.returncode == 0 and f"Official score {result['score']:.2f}" in done.stdout
    arc.fail(400, path="/api/cmd/ACTION", skip=2)
    cut = command("submit", "run")
    assert cut.returncode == 1 and "action 3" in cut.stdout
    print(f"submit: local {result['score']:.4f}, server {arc.closed[0].score:.4f}")


def test_a_fork_an_unfinished_run_and_an_empty_folder_open_no_scorecard(command, arc, tmp_path):
    twin.play(out=tmp_path / "waits", author="external")
    context = Context(out=tmp_path / "waits")
    fork = runs.fork(runs.find("waits", context), 1, context)
    runs._close_all()
    for folder, cause in [("waits", "not finished"), (fork.folder, "a fork"), (".", "not a run")]:
        refused = command("submit", folder)
        assert refused.returncode == 2 and cause in refused.stderr
    assert not arc.requests


def test_a_scorecard_stays_open_while_a_game_may_go_on_and_can_be_closed(command, arc, tmp_path):
    arc.fail(400, path="/api/cmd/ACTION", skip=20)
    done = command("eval", "maze", "--online", "--twin", MAZE, "--out", "out")
    assert done.returncode == 1 and "twin close" in done.stderr and not arc.closed
    closed = json.loads(command("close", "out", "--json").stdout)
    results = Sweep.read(tmp_path / "out")
    assert 0 < results.score == pytest.approx(closed["official_score"]) == results.official_score
