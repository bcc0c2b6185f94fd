"""Playing: faults, interruptions, totals, and what a sweep takes."""

import csv
import json
import signal
import socket
import subprocess
import threading

import pytest
from langchain_core.language_models import FakeListChatModel

import twin
from tests.conftest import TWINS
from tests.model_server import Call, ModelServer
from tests.server.processes import wait_for
from tests.sweeps.conftest import TWIN, Threads
from twin import prompts
from twin.errors import BadInputError
from twin.evals.sweeps.folders import locked
from twin.evals.sweeps.players import PlayerLostError
from twin.evals.sweeps.results import Sweep
from twin.graph import runs

MAZE = TWINS / "maze.py"
NOBODY = "the URL of a port that refuses"
THINKING = [Call("notes", {"text": "thinking"})]
STALLS_ONCE = """
import pathlib, time
def stalling(self, step=Maze.step, calls=[]):
    calls.append(1)
    if len(calls) == 3 and not (mark := pathlib.Path({mark!r})).exists():
        mark.touch()
        time.sleep(600)
    step(self)
Maze.step = stalling
"""
OWN_PARTS = """
import os
from twin.frames import Action
from twin.journal.entries import Aim
class Corridor:
    actions = (4,)
    def start(self, level, random):
        return [[0]]
    def step(self, action, random):
        if not os.path.exists("died"):
            open("died", "w").close()
            os._exit(7)
        return [[1]], "cleared"
class Author:
    def turn(self, desk):
        desk.history.record(Aim("probe", "", [Action(4)]))
"""


class Mute(FakeListChatModel):
    responses: tuple[str, ...] = ("nothing",)

    def bind_tools(self, tools, **options):
        return self


def test_games_that_fail_count_as_zero_and_the_others_are_played(command, mazes, tmp_path):
    mazes("good")
    mazes("dies", "import os; os._exit(7)")
    games = mazes("raises", "raise ValueError('\\x1b[2Jno')")
    done = command("eval", "--games-dir", games, "--twin", MAZE, "--out", "out", "--jobs", 2)
    results = Sweep.read(tmp_path / "out")
    assert (done.returncode, results.score) == (1, pytest.approx(100 / 3))
    assert [game.status for game in results.games] == ["error", "won", "error"]
    assert "dies-v1, seed 0: " in done.stdout and "\x1b" not in done.stdout + done.stderr
    with (tmp_path / "out/sweep.csv").open(newline="") as table:
        assert [row["game_id"] for row in csv.DictReader(table)] == ["dies-v1", "good-v1", "raises-v1"]
    assert command("audit", "out").returncode == 0


def test_the_same_command_goes_on_after_a_games_error(command, mazes, tmp_path):
    mazes("good")
    games = mazes("late", f"open({str(tmp_path / 'needed')!r}).close()")
    arguments = "eval", "--games-dir", games, "--player", "random", "--max-actions", 2, "--json"
    first = json.loads(command(*arguments).stdout)
    (tmp_path / "needed").touch()
    second = json.loads(command(*arguments).stdout)
    assert (first["statuses"], second["statuses"]) == ({"budget": 1, "error": 1}, {"budget": 2})
    assert (second["folder"], second["games"][0]["head"]) == (first["folder"], first["games"][0]["head"])
    assert json.loads(command(*arguments).stdout)["folder"] != first["folder"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_same_command_goes_on_after_an_interruption(command, mazes, tmp_path, stop):
    mark = tmp_path / "stalled"
    games = mazes("slow", STALLS_ONCE.format(mark=str(mark)))
    arguments = ["eval", "--games-dir", games, "--player", "random", "--max-actions", "5", "--json"]
    with subprocess.Popen([*TWIN, *arguments], cwd=tmp_path, stderr=subprocess.DEVNULL) as first:
        wait_for(lambda: mark.exists() or first.poll() is not None)
        first.send_signal(stop)
    assert first.returncode == {signal.SIGINT: 130, signal.SIGKILL: -9}[stop]
    [folder] = (tmp_path / "runs").iterdir()
    [before] = Sweep.read(folder).games
    opening = runs.read(before.run).opening
    [game] = json.loads(command(*arguments).stdout)["games"]
    assert (before.status, game["status"], game["run"]) == ("waiting", "budget", str(folder / "slow-v1"))
    assert runs.read(game["run"]).opening == opening and 0 < before.actions < game["actions"] == 5


def test_import_paths_and_prompts_reach_a_process_and_one_that_dies_is_replaced(
    command, processes, tmp_path, monkeypatch
):
    (tmp_path / "swept.py").write_text(OWN_PARTS)
    (words := tmp_path / "words").mkdir()
    (words / "manual.md").write_text("Win.")
    monkeypatch.syspath_prepend(tmp_path)
    [game] = twin.sweep("swept:Corridor", author="swept:Author", prompts="words", out="out").games
    assert (game.status, game.author, game.run.name) == ("won", "swept:Author", "swept_Corridor")
    assert game.prompts == prompts.fingerprint(words) != prompts.fingerprint() and (tmp_path / "died").exists()


def test_a_models_import_path_is_passed_on(tmp_path):
    [game] = twin.sweep("maze", model=f"{__name__}:Mute", max_tokens=1, out=tmp_path).games
    assert (game.status, game.author_turns) == ("budget", 1)


@pytest.mark.parametrize(
    "given", [{"games": object()}, {"games": ["maze", dict]}, {"model": object()}, {"author": object()}]
)
def test_a_live_object_is_refused_with_what_to_give_instead(tmp_path, given):
    with pytest.raises(BadInputError, match="cannot be an object: give its import path"):
        twin.sweep(**given, out=tmp_path / "out")
    with pytest.raises(BadInputError, match="module of its own"):
        twin.sweep("__main__:Game", out=tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_a_total_of_actions_holds_over_games_and_seeds_and_can_be_raised(tmp_path):
    settings = {"out": tmp_path, "jobs": 1, "player": "random", "seeds": 2}
    first = twin.sweep(["maze", "lamps"], total_actions=10, **settings)
    assert sum(game.actions for game in first.games) == 10
    assert sum(game.actions for game in twin.sweep(["maze", "lamps"], total_actions=23, **settings).games) == 23
    assert {runs.read(game.run).standing.settings["seed"] for game in first.games} == {0, 1}


def test_a_total_of_tokens_holds_to_within_one_reply_a_game_and_no_model_reads_a_games_name(tmp_path):
    with ModelServer(THINKING, input_tokens=900, output_tokens=100) as model:
        settings = {"jobs": 1, "out": tmp_path / "out", "base_url": model.url, "total_tokens": 3000}
        results = twin.sweep("ferry", seeds=2, **settings)
        assert twin.sweep("lamps", **settings).statuses == {"budget": 3}
    assert 3000 <= results.tokens == 1000 * len(model.requests) < 3000 + 2 * 1000
    assert "ferry" not in json.dumps(model.requests)


def test_one_total_cost_covers_several_commands(tmp_path):
    with ModelServer(THINKING, input_tokens=900, cached_tokens=0, output_tokens=100) as model:
        settings = {"out": tmp_path, "base_url": model.url, "price": "500,500", "total_cost": 1}
        twin.sweep("lamps", **settings)
        results = twin.sweep("maze", **settings)
    assert (len(model.requests), results.dollars) == (2, pytest.approx(1))
    assert [game.game_id for game in results.games] == ["lamps-v1", "maze-v1"]


def test_a_limit_on_time_ends_a_game_that_is_stuck_and_the_same_command_goes_on(tmp_path, monkeypatch):
    class Stuck(Threads):
        closed = threading.Event()

        def play(self, job, settings, on_progress):
            limits.append(settings["max_seconds"])
            self.closed.wait()
            raise PlayerLostError("ended")

        def close(self):
            self.closed.set()

    limits = []
    settings = {"runs_dir": tmp_path, "player": "random", "max_actions": 1, "jobs": 1}
    with monkeypatch.context() as patch:
        patch.setattr("twin.evals.sweeps.sweeping.Processes", Stuck)
        patch.setattr("twin.evals.sweeps.sweeper.OVERRUN_SECONDS", 0)
        cut = twin.sweep(["maze", "lamps"], total_seconds=0.5, **settings)
    assert [(game.status, "limit of 0.5 seconds" in game.reason) for game in cut.games] == [("budget", True)] * 2
    assert len(limits) <= 1 and all(limit <= 0.25 for limit in limits)
    later = twin.sweep(["maze", "lamps"], total_seconds=600, **settings)
    assert (later.folder, later.actions) == (cut.folder, 2)


def test_an_external_sweep_waits_with_no_score_and_its_author_sees_no_games_name(command, tmp_path):
    printed = command("eval", "ferry", "--author", "external", "--out", "out", "--totals-only").stdout
    assert "1 of 1 runs are waiting" in printed and "Score" not in printed
    assert json.loads((tmp_path / "out/sweep.json").read_text())["score"] is None
    run = printed.split("twin tool ")[1].strip()
    seen = [printed, command("tool", run).stdout]
    with runs.find(tmp_path / "out/ferry-v1"):
        seen.append(command("tool", run).stderr)
    assert "another process" in seen[-1] and "ferry" not in "".join(seen)
    assert Sweep.read("out").runs == 1


def test_totals_only_names_no_game_and_a_folder_keeps_to_one_experiment(command):
    arguments = "eval", "maze", "--player", "random", "--out", "out"
    done = command(*arguments, "--max-actions", 2, "--totals-only", "--json")
    assert json.loads(done.stdout)["actions"] == 2 and "maze" not in done.stdout + done.stderr
    refused = command(*arguments, "--seed", 5)
    assert refused.returncode == 2 and "seed 0, not 5" in refused.stderr


@pytest.mark.parametrize("name", ["sweep.csv", "sweep.json", "setup.json", "report.html", "measurements.json"])
def test_a_users_file_is_never_overwritten(command, tmp_path, name):
    (mine := tmp_path / name).write_text('{"settings": {}}')
    refused = command("eval", "maze", "--out", tmp_path)
    assert refused.returncode == 2 and name in refused.stderr
    assert (list(tmp_path.iterdir()), mine.read_text()) == ([mine], '{"settings": {}}')


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["mace"], "did you mean maze"),
        (["--jobs", 0], "jobs"),
        (["--seeds", 0], "seeds"),
        (["--total-cost", "nan"], "total_cost"),
        (["--total-seconds", -1], "total_seconds"),
        (["--online", "--seeds", 2], "one seed"),
        (["--games-dir", "absent"], "does not exist"),
        (["maze", "--games-dir", "absent"], "does not exist"),
        (["--twin", "absent.py"], "absent.py"),
        (["--server", "localhost:2024"], "http://"),
        (["--server", NOBODY, "--author", "mine:Author"], "no import path"),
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
