import json
import textwrap
from contextlib import ExitStack

import pytest
import stamina

from tests.arc_server import arc_server
from twin.games import online, pace
from twin.games.folders import PRACTICE

TEMPLATE = """
import os, random, sys
import numpy as np
from arcengine import ARCBaseGame, Camera, Level, RenderableUserDisplay

class Screen(RenderableUserDisplay):
    def __init__(self, game):
        self.game = game

    def render_interface(self, frame):
        frame[0, :2] = self.game.mark % 16, self.game.level_index
        return frame.astype(self.game.dtype)

class Odd(ARCBaseGame):
    mark, dtype = 0, np.int8

    def __init__(self, seed=0):
        super().__init__("odd", [Level() for _ in range(4)], Camera(interfaces=[Screen(self)]), seed=seed)

    def step(self):
        pressed = self.action.id.value
{step}
        self.complete_action()
"""


@pytest.fixture(autouse=True)
def no_hosted_service(monkeypatch, tmp_path):
    """With no default URL, a test that forgets its server fails and contacts nothing."""
    monkeypatch.setattr("twin.games.service.DEFAULT_URL", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name in ("ARC_BASE_URL", "ARC_API_KEY", "ARC_REQUESTS_PER_MINUTE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def write_game(tmp_path):
    """Writes a four-level game whose `step` has the given body, and gives its games folder."""

    def write(step="pass", game_id="odd-1", **metadata):
        folder = tmp_path / "games" / game_id.replace("-", "/")
        folder.mkdir(parents=True)
        (folder / "odd.py").write_text(TEMPLATE.format(step=textwrap.indent(textwrap.dedent(step), " " * 8)))
        (folder / "metadata.json").write_text(json.dumps({"game_id": game_id, "class_name": "Odd", **metadata}))
        return tmp_path / "games"

    return write


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Starts a server and points this process at it, with no waiting between tries."""
    monkeypatch.setattr(online, "SETTLE_SECONDS", 0)
    monkeypatch.setattr(pace, "MAX_WAIT", 0)
    with ExitStack() as stack:
        stack.enter_context(stamina.set_testing(True, attempts=6))

        def start(games_dir=PRACTICE, **options):
            server = stack.enter_context(arc_server(games_dir, cache=tmp_path / "cache", **options))
            for name, value in server.env.items():
                monkeypatch.setenv(name, value)
            return server

        yield start


@pytest.fixture
def server(serve):
    return serve()
