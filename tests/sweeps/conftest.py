import json
import shutil
import sys

import pytest

from twin.games.folders import PRACTICE

TWIN = [sys.executable, "-c", "from twin.cli.main import main; main()"]


@pytest.fixture(autouse=True)
def no_hosted_service(monkeypatch):
    monkeypatch.setattr("twin.games.service.DEFAULT_URL", "")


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
