"""A scripted model on loopback for each real agent, and the only environment that the agent is given."""

import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass, replace

import psutil
import pytest

from tests.model_server import Call, Fail, ModelServer
from tests.providers.hosts import Anthropic
from twin.authors.tools import TWIN_AUTHOR
from twin.evals.baselines.models import ROLES

SLOW = pytest.mark.skipif(not os.environ.get("TEST_AGENTS_FULLY"), reason="set TEST_AGENTS_FULLY=1")
OWN_TOOLS = {tool.name for role in (TWIN_AUTHOR, *ROLES.values()) for tool in role.tools}


@dataclass
class Limit(Fail):
    """A plan's usage limit."""

    status: int = 429


class CodexModel(ModelServer):
    author, model = "codex", "gpt-6.1-sol"

    def answer(self, path, body):
        answer = super().answer(path, body)
        if answer and answer[0] == 429:
            answer[1]["error"]["type"] = "usage_limit_reached"
        return answer

    def tool_names(self, body):
        tools = body.get("tools") or [tool for item in body["input"] for tool in item.get("tools", ())]
        return sorted(each.get("name", each["type"]) for tool in tools for each in tool.get("tools", [tool]))

    def results(self, body):
        return [json.dumps(item["output"]) for item in body["input"] if item["type"].endswith("call_output")]

    def log_in(self, home, monkeypatch):
        """A made-up login where the agent keeps its own, and the agent's own service moved to this server."""
        from twin.authors.agents.codex import CONFIG

        (home / ".codex").mkdir(exist_ok=True)
        (home / ".codex/auth.json").write_text(json.dumps({"auth_mode": "apikey", "OPENAI_API_KEY": "made-up"}))
        for name, value in {"name": "own", "base_url": self.url, "requires_openai_auth": True}.items():
            monkeypatch.setitem(CONFIG, f"model_providers.own.{name}", value)
        monkeypatch.setitem(CONFIG, "model_provider", "own")


class ClaudeModel(Anthropic):
    author, model, prefix = "claude", "claude-opus-5-6", "mcp__twin__"

    def refusal(self, path, body):
        if not path.startswith("/v1/messages?"):
            return Fail(404, path)

    def reply(self, path, body, turn):
        calls = [(id, self.prefix + name if name in OWN_TOOLS else name, args) for id, name, args in turn.calls]
        for event in super().reply(path, body, replace(turn, calls=calls)):
            if event["type"] == "message_delta" and turn.said:
                words = {"type": "text_delta", "text": turn.said.text}
                yield {"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": ""}}
                yield {"type": "content_block_delta", "index": 1, "delta": words}
                yield {"type": "content_block_stop", "index": 1}
                event["delta"]["stop_reason"] = "end_turn"
            yield event

    def tool_names(self, body):
        return sorted(tool["name"].removeprefix(self.prefix) for tool in body["tools"])

    def results(self, body):
        blocks = [block for said in body["messages"] if isinstance(said["content"], list) for block in said["content"]]
        return [json.dumps(block["content"]) for block in blocks if block["type"] == "tool_result"]

    def log_in(self, home, _monkeypatch):
        login = {"accessToken": "made-up", "expiresAt": 2**42, "scopes": ["user:inference"], "subscriptionType": "max"}
        (home / ".claude").mkdir(exist_ok=True)
        (home / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": login}))


def environment(server, home):
    """With no key and no login. Whatever is not meant for loopback goes to the server, which refuses it."""
    address = server.url.removesuffix("/v1")
    return {
        "PATH": os.defpath,
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "ANTHROPIC_BASE_URL": address,
        "HTTPS_PROXY": address,
        "HTTP_PROXY": address,
        "NO_PROXY": "127.0.0.1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "OPENBLAS_NUM_THREADS": "1",
    }


def agents_under(pid=None):
    """The live agents that a process has started."""
    return _alive(psutil.Process(pid).children(recursive=True), names=("codex", "claude"))


def survivors(processes):
    deadline = time.monotonic() + 30
    while _alive(processes) and time.monotonic() < deadline:
        time.sleep(0.1)
    return _alive(processes)


def _alive(processes, names=None):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE and (names is None or process.name() in names):
                found.append(process)
    return found


def win_with(source):
    return Call("edit", {"source": source, "onward": True})


def in_order(*steps):
    """A script whose steps may be functions, called as their request comes. The last step repeats."""
    left = list(steps)

    def script(_body):
        step = left.pop(0) if len(left) > 1 else left[0]
        return step() if callable(step) else step

    return script
