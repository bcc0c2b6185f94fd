import io
import json
import subprocess
import sys

import numpy as np
import pytest

from tests.conftest import TWINS
from twin.cli import live
from twin.frames import pack


def test_play_needs_no_key_and_prints_one_document(command):
    ran = command("play", "--json")
    result = json.loads(ran.stdout)
    assert (ran.returncode, result["status"], result["author"], result["sandbox"]) == (0, "won", "builtin", "local")
    assert sum(result["actions_per_level"]) == result["actions"]
    assert "author builtin, sandbox local" in ran.stderr


def test_a_stopped_run_resumes_with_a_higher_limit(command):
    stopped = command("play", "--twin", TWINS / "maze.py", "--out", "run", "--max-actions", 7)
    assert "budget: 1 of 3 levels in 7 actions" in stopped.stdout
    result = json.loads(command("resume", "run", "--max-actions", 100, "--json").stdout)
    assert (result["status"], result["actions_per_level"]) == ("won", [5, 12, 27])


def test_check_fits_facts_and_names_the_first_mismatch(command, ferry, tmp_path):
    clean = command("check", TWINS / "ferry.py", ferry / "play.jsonl", "--json")
    assert (clean.returncode, json.loads(clean.stdout)["first_mismatch"]) == (0, None)
    (tmp_path / "still.py").write_text("def step(grid, action): return grid")
    dirty = command("check", "still.py", "won", "--json")
    assert (dirty.returncode, json.loads(dirty.stdout)["first_mismatch"]) == (1, 1)


def test_plan_starts_after_n_actions(command, ferry):
    found = json.loads(command("plan", ferry / "twin.py", ferry / "play.jsonl", "--at", 1, "--json").stdout)
    assert (found["outcome"], found["plan"]) == ("found", [[4], [4]])


def test_tool_takes_raw_text_and_never_tells_the_games_name(command, maze_source, monkeypatch):
    command("play", "--author", "external", "--out", "run")
    assert "# First sight" in command("tool", "run").stdout
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(maze_source.encode("utf-8-sig"))))
    ran = command("tool", "run", "edit", '{"onward": true}', "--stdin", "source", "--json")
    assert json.loads(ran.stdout)["status"] == "won"
    assert "maze" not in ran.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["play", "mace"], "maze"),
        (["play", "--author", "nobody"], "author"),
        (["play", "--max-actions", "many"], "--max-actions"),
        (["check", "absent.py", "absent.jsonl"], "absent"),
        (["resume", "nowhere"], "is not a run"),
        (["tool", "nowhere", "play", "{"], "must be JSON"),
        (["bench", "."], "no subfolder"),
    ],
)
def test_bad_input_exits_2_with_one_line(command, arguments, cause):
    ran = command(*arguments)
    assert (ran.returncode, ran.stdout, len(ran.stderr.splitlines())) == (2, "", 1)
    assert cause in ran.stderr


def test_help_loads_no_heavy_library():
    probe = "import sys, twin.cli.main; print({'numpy', 'pydantic', 'langgraph', 'sqlalchemy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "set()"


def test_a_terminal_gets_the_board_in_colour(monkeypatch, capsys):
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "COLORTERM": "truecolor"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("NO_COLOR", raising=False)
    event = {"node": "Plan", "level": 0, "levels": 3, "actions": 9, "dollars": 1.5, "tokens": 0}
    with live.progress_view() as show:
        show(event | {"frame": pack([np.full((64, 64), 9, np.int8)])})
    shown = capsys.readouterr().err
    assert "38;2;30;147;255" in shown
    assert "level 1/3  9 actions  $1.50" in shown
