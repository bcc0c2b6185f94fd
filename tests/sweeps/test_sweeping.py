import csv
import json
import signal
import socket
import subprocess

import pytest

import twin
from tests.conftest import TWINS
from tests.model_server import Call, ModelServer
from tests.server.processes import wait_for
from tests.sweeps.conftest import TWIN
from twin.evals.sweeps.folders import locked
from twin.evals.sweeps.results import Sweep
from twin.graph import runs

MAZE = TWINS / "maze.py"
NOBODY = "the URL of a port that refuses"
STALLS_ONCE = """
import pathlib, time
def stalling(self, step=Maze.step, calls=[]):
    calls.append(1)
    if len(calls) == 5 and not (mark := pathlib.Path({mark!r})).exists():
        mark.touch()
        time.sleep(600)
    step(self)
Maze.step = stalling
"""


def test_games_that_fail_count_as_zero_and_the_others_are_played(command, mazes, tmp_path):
    mazes("good")
    mazes("dies", "import os; os._exit(7)")
    games = mazes("raises", "raise ValueError('\\x1b[2Jno')")
    done = command("eval", "--games-dir", games, "--twin", MAZE, "--out", "out", "--jobs", 2)
    results = Sweep.read(tmp_path / "out")
    assert (done.returncode, results.score) == (1, pytest.approx(100 / 3))
    assert [game.status for game in results.games] == ["error", "won", "error"]
    assert "code 7" in done.stdout and "\x1b" not in done.stdout + done.stderr
    with (tmp_path / "out/sweep.csv").open(newline="") as table:
        assert [row["game_id"] for row in csv.DictReader(table)] == ["dies-v1", "good-v1", "raises-v1"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_same_command_goes_on_after_an_interruption(command, mazes, tmp_path, stop):
    mark = tmp_path / "stalled"
    command = ["eval", "--games-dir", mazes("slow", STALLS_ONCE.format(mark=str(mark))), "--twin", MAZE, "--json"]
    with subprocess.Popen([*TWIN, *command], cwd=tmp_path, stderr=subprocess.DEVNULL) as first:
        wait_for(lambda: mark.exists() or first.poll() is not None)
        first.send_signal(stop)
    assert first.returncode == {signal.SIGINT: 130, signal.SIGKILL: -9}[stop]
    [folder] = (tmp_path / "runs").iterdir()
    before = runs.read(folder / "slow-v1")
    [game] = json.loads(command(*command).stdout)["games"]
    assert (game["status"], game["score"], game["run"]) == ("won", 100, str(folder / "slow-v1"))
    assert runs.read(game["run"]).opening == before.opening and len(before.log) > 1


def test_a_total_of_actions_holds_over_games_and_seeds_and_can_be_raised(tmp_path):
    settings = {"out": tmp_path, "jobs": 1, "player": "random", "seeds": 2}
    first = twin.sweep(["maze", "lamps"], total_actions=10, **settings)
    assert sum(game.actions for game in first.games) == 10
    assert sum(game.actions for game in twin.sweep(["maze", "lamps"], total_actions=23, **settings).games) == 23
    assert {runs.read(game.run).settings["seed"] for game in first.games} == {0, 1}


def test_a_total_of_tokens_holds_to_within_one_reply_a_game(tmp_path):
    with ModelServer([Call("notes", {"text": "thinking"})], input_tokens=900, output_tokens=100) as model:
        results = twin.sweep("maze", seeds=2, jobs=1, out=tmp_path / "out", base_url=model.url, total_tokens=5000)
    assert results.statuses == {"budget": 2}
    assert 5000 <= results.tokens == 1000 * len(model.requests) < 5000 + 2 * 1000


def test_totals_only_names_no_game_and_a_folder_keeps_to_one_experiment(command):
    done = command("eval", "maze", "--twin", MAZE, "--max-actions", 2, "--out", "out", "--totals-only", "--json")
    assert json.loads(done.stdout)["actions"] == 2 and "maze" not in done.stdout + done.stderr
    refused = command("eval", "maze", "--twin", MAZE, "--out", "out", "--seed", 5)
    assert refused.returncode == 2 and "seed 0, not 5" in refused.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["mace"], "did you mean maze"),
        (["--jobs", 0], "jobs"),
        (["--seeds", 0], "seeds"),
        (["--total-cost", "nan"], "total_cost"),
        (["--online", "--seeds", 2], "one seed"),
        (["--games-dir", "absent"], "does not exist"),
        (["maze", "--games-dir", "absent"], "does not exist"),
        (["--twin", "absent.py"], "absent.py"),
        (["--server", "localhost:2024"], "http://"),
        (["--server", NOBODY], "cannot reach"),
        (["--server", NOBODY, "--base-url", NOBODY], "own endpoint"),
    ],
)
def test_bad_input_gets_one_line_and_makes_nothing(command, tmp_path, arguments, cause):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        refused = command("eval", *(url if argument == NOBODY else argument for argument in arguments))
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1) and cause in refused.stderr
    assert not list(tmp_path.iterdir())


def test_a_folder_takes_one_sweep_at_a_time(command, tmp_path):
    with locked(tmp_path / "out"):
        assert "another sweep" in command("eval", "--out", "out").stderr
