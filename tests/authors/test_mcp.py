"""The `external` author's doors: `twin mcp`, driven by the MCP SDK's own client, and `twin tool`."""

import json
import os
import shutil
import sys
import threading
from contextlib import asynccontextmanager

import anyio
import psutil
import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

import twin
from tests.arc_server import arc_server
from tests.games.plays import SOLUTIONS
from twin.authors.tools import TWIN_AUTHOR
from twin.games.folders import PRACTICE
from twin.graph import runs

IMPATIENT = "from twin.games import online; online.IDLE_SECONDS = 0.3; from twin.cli.main import main; main()"


@pytest.fixture
def service(tmp_path, monkeypatch):
    with arc_server(PRACTICE, cache=tmp_path / "cache") as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@asynccontextmanager
async def connected(folder):
    arguments = ["-c", IMPATIENT, "mcp", str(folder)]
    server = stdio_client(StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ)))
    async with server as streams, ClientSession(*streams) as session:
        await session.initialize()
        yield session


def test_mcp_holds_its_run_open_until_the_game_is_won(service, maze_source, tmp_path):
    folder, touched = tmp_path / "maze", threading.Event()
    twin.play("maze", author="external", online=True, out=folder)
    service.fail(touched.set, applied=True, path="/api/cmd/RESET")

    async def converse():
        async with connected(folder) as session:
            assert await anyio.to_thread.run_sync(touched.wait, 30), "the scorecard is kept alive before any call"
            [server] = [child for child in psutil.Process().children() if IMPATIENT in child.cmdline()]
            answers, sandboxes = [], []
            for call in [("brief", {}), ("python", {"code": "print(1)"}), ("play", {"probe": [2], "hold": True})]:
                answers.append(await session.call_tool(*call))
                sandboxes.append(set(server.children()))
            assert sandboxes[1] and sandboxes[1] <= sandboxes[2]
            for call in [("look", {"views": "rows"}), ("edit", {"source": maze_source, "onward": True})]:
                answers.append(await session.call_tool(*call))
            return (await session.list_tools()).tools, answers

    tools, (brief, *_, refused, ending) = anyio.run(converse)

    assert [tool.input_schema for tool in tools[1:]] == [spec["parameters"] for spec in TWIN_AUTHOR.specifications()]
    assert "goal_reached" in brief.content[0].text
    assert [part.type for part in brief.content] == ["text", "image"]
    assert refused.is_error
    assert "The run has ended (won)" in ending.content[0].text


def test_a_baseline_is_played_through_twin_tool(command):
    assert twin.play("maze", author="external", player="coding", out="run").status == "waiting"
    opening = json.loads(command("tool", "run", "--json").stdout)
    assert [tool["name"] for tool in opening["tools"]] == ["act", "look", "python", "save", "notes"]
    assert command("tool", "run", "edit").returncode == 2
    for actions, status in zip(SOLUTIONS["maze"], ["waiting", "waiting", "won"], strict=True):
        answer = json.loads(command("tool", "run", "act", json.dumps({"actions": actions}), "--json").stdout)
        assert answer["status"] == status
    assert runs.read("run").conversation.turns == 3


def test_no_error_names_the_game(command, tmp_path):
    games, folder = tmp_path / "labyrinths", tmp_path / "sweep" / "maze"
    shutil.copytree(PRACTICE / "maze", games / "maze")
    twin.play("maze", author="external", player="direct", games_dir=games, out=folder)
    (tmp_path / "run").symlink_to(folder)
    with runs.find(folder):
        busy = command("tool", "run")
    (games / "maze" / "maze.py").write_text("raise ValueError('Maze is broken')")
    broken = command("tool", "run", "act", '{"action": 2}', "--json")

    assert "another process" in busy.stderr and "is broken" in broken.stdout + broken.stderr
    shown = (busy.stderr + broken.stdout + broken.stderr).lower()
    assert "maze" not in shown and "labyrinths" not in shown
