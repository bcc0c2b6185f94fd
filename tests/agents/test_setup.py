"""The set-up of `twin mcp` that docs/agents.md gives, in the real agents, on a game that needs the ARC key."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import claude_agent_sdk
from openai_codex.client import CodexClient, CodexConfig
from pydantic import RootModel

import twin
from tests.agents.stage import SLOW, win_with
from tests.arc_server import arc_server
from tests.model_server import Say
from twin.games.folders import PRACTICE
from twin.graph import runs

PAGE = (Path(__file__).parents[2] / "docs/agents.md").read_text()


def through_codex(page, home, server, call):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    offline = 'model_provider="own"', f'model_providers.own={{name="own",base_url="{server.url}"}}'
    offline += "analytics.enabled=false", "check_for_update_on_startup=false", "features.plugins=false"
    with CodexClient(CodexConfig(config_overrides=offline, cwd=str(home))) as client:
        client.initialize()
        asked = {"threadId": client.thread_start().thread.id, "server": "twin", "tool": call.name}
        client.request("mcpServer/tool/call", asked | {"arguments": call.args}, response_model=RootModel[dict])


def through_claude(page, home, _server, _call):
    binary = Path(claude_agent_sdk.__file__).parent / "_bundled/claude"
    add, start = (shlex.split(line) for line in re.findall(r"^claude (.*)$", page, re.MULTILINE))
    quiet = {"ANTHROPIC_API_KEY": "made-up", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    for arguments in (add, [*start, "--print"]):
        subprocess.run([binary, *arguments], input=b"Play.", cwd=home, env=os.environ | quiet, check=True, timeout=200)


@SLOW
def test_the_documented_setup_passes_the_keys(serve, home, maze_source, tmp_path):
    call = win_with(maze_source)
    server = serve(call, Say("Won."))
    with arc_server(PRACTICE, cache=tmp_path / "cache") as service:
        os.environ.update(
            service.env, PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"
        )  # `serve` undoes it
        folder = twin.play("maze", author="external", online=True, out=tmp_path / "run").run
        through = through_codex if server.author == "codex" else through_claude
        through(PAGE.replace("/path/to/runs/mine", str(folder)), home, server, call)
    assert runs.read(folder).log[-1].phase == "won"
