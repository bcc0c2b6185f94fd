"""The commands that reach a scorecard, against the toolkit's own server."""

import json

import pytest

import twin
from tests.arc_server import COOKIE, arc_server
from tests.conftest import TWINS
from twin.evals.sweeps.results import Sweep
from twin.games.cards import open_card
from twin.graph import runs
from twin.journal.entries import Hint

MAZE = TWINS / "maze.py"


@pytest.fixture
def arc(tmp_path, monkeypatch):
    with arc_server(cache=tmp_path / "cache") as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.mark.parametrize("mode", ["--online", "--competition"])
def test_an_online_sweep_scores_as_the_server_does_or_says_why_not(command, arc, mode):
    arguments = ["eval", mode, "--twin", MAZE, "maze", "--max-actions", 6, "--out", "out", "--json"]
    done = command(*arguments)
    results = json.loads(done.stdout)
    [card] = arc.closed
    games = 3 if mode == "--competition" else 1
    assert 0 < results["score"] / games == pytest.approx(card.score) == results["official_score"]
    assert ("It has 3, and the sweep played 1" in done.stderr) == (games == 3) and "given-twin" in card.tags
    assert (results["scorecard"], results["actions"]) == (card.card_id, len(arc.applied))
    assert json.loads(command(*arguments).stdout) == results and len(arc.closed) == 1


def test_the_games_of_an_online_sweep_share_one_scorecard(arc, tmp_path):
    results = twin.sweep(online=True, player="random", max_actions=2, out=tmp_path / "out")
    [card] = arc.closed
    assert (len(card.environments), results.actions, len(arc.applied)) == (3, 6, 6)


def test_a_sweeps_first_seed_is_submitted_mistakes_included(command, arc, tmp_path):
    results = twin.sweep(out=tmp_path / "out", player="random", max_actions=6, seeds=2, jobs=1)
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


def test_a_run_that_is_not_wholly_the_agents_opens_no_scorecard(command, arc, tmp_path):
    twin.play(out=tmp_path / "waits", author="external")
    with runs.find("waits") as run, runs.fork(run, 1) as fork:
        pass
    twin.sweep("maze", twin=MAZE, max_actions=0, out="given")
    twin.play(max_actions=0, out="helped")
    with runs.find("helped") as run:
        run.history.record(Hint("go right"))
    causes = {"waits": "not finished", fork.folder: "a fork", ".": "not a run", "given": "handed", "helped": "hints"}
    for folder, cause in causes.items():
        refused = command("submit", folder)
        assert refused.returncode == 2 and cause in refused.stderr
    assert not arc.requests


def test_a_scorecard_stays_open_while_a_game_may_go_on_and_can_be_closed(command, arc, tmp_path):
    arc.fail(400, path="/api/cmd/ACTION", skip=6)
    done = command("eval", "maze", "--online", "--twin", MAZE, "--out", "out")
    assert done.returncode == 1 and "twin close" in done.stderr and not arc.closed
    out = tmp_path / "out"
    assert COOKIE not in done.stdout + done.stderr
    assert files_with_a_cookie(out) == {".cookies.json", "journal.sqlite"}
    closed = json.loads(command("close", "out", "--json").stdout)
    results = Sweep.read(tmp_path / "out")
    assert 0 < results.score == pytest.approx(closed["official_score"]) == results.official_score
    assert files_with_a_cookie(out) == set()


def test_a_card_stored_with_its_cookies_by_the_first_release_can_be_closed(command, arc, tmp_path):
    setup = {"format": 1, "id": "a1", "settings": {}, "finished": False, "card": open_card(), "official_score": None}
    (tmp_path / "setup.json").write_text(json.dumps(setup))
    assert command("close", tmp_path).returncode == 0 and len(arc.closed) == 1
    assert COOKIE not in (tmp_path / "setup.json").read_text()


def files_with_a_cookie(folder):
    return {path.name for path in folder.rglob("*") if path.is_file() and COOKIE.encode() in path.read_bytes()}
