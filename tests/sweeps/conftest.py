import json
import shutil
import sys

import pytest

from twin.errors import StopRunError
from twin.evals.sweeps.player import play_order
from twin.games.folders import PRACTICE

TWIN = [sys.executable, "-c", "from twin.cli.main import main; main()"]


class Threads:
    """Plays the orders that a process would get, without the seconds that a process takes to start."""

    def __init__(self, edition):
        self.edition = edition

    def play(self, job, settings, on_progress):
        settings = json.loads(json.dumps(settings | {"out": job.folder, "seed": job.seed}, default=str))
        if fault := play_order(job.game_id, settings, self.edition, on_progress):
            raise StopRunError("error", fault)

    def catch_up(self, job):
        return False

    def close(self):
        pass


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch, request):
    monkeypatch.setattr("twin.games.service.DEFAULT_URL", "")
    if "processes" not in request.fixturenames:
        monkeypatch.setattr("twin.evals.sweeps.sweeping.Processes", Threads)


@pytest.fixture
def processes():
    """A test that asks for this plays in real processes."""


@pytest.fixture
def mazes(tmp_path):
    """Adds a copy of the maze to a folder of games, with some code at its end."""

    def add(name, extra=""):
        folder = tmp_path / "games" / name
        shutil.copytree(PRACTICE / "maze", folder)
        metadata = json.loads((folder / "metadata.json").read_text())
        (folder / "metadata.json").write_text(json.dumps(metadata | {"game_id": f"{name}-v1", "class_name": "Maze"}))
        (folder / "maze.py").write_text((folder / "maze.py").read_text() + f"\n{extra}\n")
        return folder.parent

    return add
