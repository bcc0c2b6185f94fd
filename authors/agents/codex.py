"""Codex, as an app server whose only tools are the role's."""

import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from codex_cli_bin import bundled_codex_path  # type: ignore[import-untyped]
from openai_codex.client import CodexClient, CodexConfig, default_codex_home

from twin.authors.agents.agent import START_SECONDS, Agent, Called, Failed, Said, Used, usage_report
from twin.authors.chat.settings import ChatSettings
from twin.authors.pictures import data_url
from twin.authors.role import Report
from twin.errors import StopRunError
from twin.journal.entries import Call, Json

FEATURES_OFF = (
    "apps", "browser_use", "code_mode_host", "computer_use", "goals", "hooks", "image_generation", "memories",
    "multi_agent", "plugins", "shell_snapshot", "shell_tool", "skill_search", "sleep_tool", "tool_suggest",
    "unified_exec", "view_image",
    "unbounded_connection_retries",  # Twin gives up on a server that is gone, and says so
)  # fmt: skip
CONFIG = {
    **{f"features.{name}": False for name in FEATURES_OFF},
    "web_search": "disabled",
    "tools.experimental_request_user_input.enabled": False,
    "tools.update_plan.enabled": False,
    "skills.bundled.enabled": False,
    "skills.include_instructions": False,
    "cloud.skills.enabled": False,
    "project_doc_max_bytes": 0,
    "project_root_markers": [],
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "tool_output_token_limit": 100_000,  # a result carries the next brief, which must not be cut
    "cli_auth_credentials_store": "file",
    "analytics.enabled": False,
    "check_for_update_on_startup": False,
}
# A model's entry in the catalog brings tools that no setting turns off: JavaScript, sub-agents and more.
NO_MODEL_TOOLS: Json = {
    "tool_mode": None,
    "multi_agent_version": None,
    "apply_patch_tool_type": None,
    "shell_type": "disabled",
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


class _Client(CodexClient):
    """The SDK answers a tool call on the thread that reads, and so hears nothing until the game has played on.

    This one hands over all that the server sends unasked, and lets the answer come later.
    """

    def __init__(self, config: CodexConfig, listener: Callable[[Json], None], on_end: Callable[[str], None]) -> None:
        super().__init__(config)
        self._listener, self._on_end = listener, on_end

    @property
    def pid(self) -> int:
        assert self._proc
        return self._proc.pid

    def respond(self, request: Json, result: Json) -> None:
        self._write_message({"id": request["id"], "result": result})

    def _read_message(self) -> Json:
        try:
            while "method" in (message := super()._read_message()):
                self._listener(message)
        except Exception as error:
            self._on_end(str(error))
            raise
        return message


class Codex(Agent):
    name = "Codex"
    login_advice = "run `codex login -c cli_auth_credentials_store=file`"

    def __init__(self, settings: ChatSettings) -> None:
        super().__init__(settings)
        self._results: dict[str, Future[Json]] = {}  # by call id, until Codex asks for them
        self._awaited: dict[str, Future[Json]] = {}  # the same, until the author gives them
        self._said = ""

    def start(self, manual: str, tools: list[dict[str, Any]]) -> None:
        self._tool_names = {tool["name"] for tool in tools}
        home, work = self.folder / "home", self.folder / "work"
        home.mkdir()
        work.mkdir()
        (home / "models.json").write_text(_catalog(), encoding="utf-8")
        config = CONFIG | {"model_catalog_json": str(home / "models.json")} | self._access(home)
        overrides = tuple(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in config.items())
        environment = {"CODEX_HOME": str(home), "HOME": str(home)}  # the user's has servers, skills and instructions
        self._client = _Client(
            CodexConfig(config_overrides=overrides, cwd=str(work), env=environment),
            self._hear,
            lambda reason: self.events.put(Failed("died", reason)),
        )
        self._closing.enter_context(self._client)
        self._end_with_twin(self._client.pid)
        thread: Json = {
            "model": self.settings.model.removeprefix("openai:"),
            "baseInstructions": manual,
            "dynamicTools": [_dynamic_tool(tool) for tool in tools],
            "environments": [],  # no machine to run a command or read a file on
            "sandbox": "read-only",
            "approvalPolicy": "never",
            "ephemeral": True,
            "experimentalRawEvents": True,  # the only report of a request's usage that comes before its tool's result
        }
        patience = threading.Timer(START_SECONDS, self._client.close)  # the SDK's requests have no timeout
        patience.start()
        try:
            self._client.initialize()
            started = self._client.thread_start(thread)
        finally:
            patience.cancel()
        self._thread, self.model = started.thread.id, started.model

    def say(self, message: Report) -> None:
        parts: list[Json] = [{"type": "image", "url": data_url(picture)} for picture in message.pictures]
        effort: Json = {} if self.settings.effort == "none" else {"effort": self.settings.effort}
        self._client.turn_start(self._thread, [{"type": "text", "text": message.text}, *parts], effort)

    def answer(self, call: Call, result: Report) -> None:
        parts = [{"type": "inputImage", "imageUrl": data_url(picture)} for picture in result.pictures]
        content = [{"type": "inputText", "text": result.text}, *parts]
        self._awaited.pop(call["id"]).set_result({"success": True, "contentItems": content})

    def _access(self, home: Path) -> Json:
        """The user's login, or for a server of the user's own, which must not be sent it, the key that is set."""
        if url := self.settings.base_url:
            server = {"name": "twin", "base_url": url}
            if os.environ.get("OPENAI_API_KEY"):
                server["env_key"] = "OPENAI_API_KEY"
            return {"model_provider": "twin"} | {f"model_providers.twin.{key}": value for key, value in server.items()}
        login = Path(os.environ.get("CODEX_HOME") or default_codex_home()).resolve() / "auth.json"
        if not login.is_file():
            raise StopRunError("error", f"Codex has no login in {login}: {self.login_advice}")
        (home / "auth.json").symlink_to(login)  # a copy would keep a renewed token from the user
        return {}

    def _hear(self, message: Json) -> None:
        self.heard_at, params = time.monotonic(), message.get("params") or {}
        match message["method"]:
            case "rawResponseItem/completed":
                self._note(params["item"])
            case "item/tool/call":
                if params["callId"] not in self._results:
                    self._expect(Call(id=params["callId"], name=params["tool"], args=params["arguments"]))
                result = self._results.pop(params["callId"])
                result.add_done_callback(lambda done: self._client.respond(message, done.result()))
            case "item/completed" if params["item"]["type"] == "agentMessage":
                self._said = params["item"]["text"]
            case "rawResponse/completed":
                self._count(params.get("usage"))
            case "error" if self.replying:
                self._count(None)
            case "turn/completed":
                error, said, self._said = params["turn"].get("error"), self._said, ""
                self.events.put(_failure(error) if error else Said(said))
            case _ if "id" in message:
                self._client.respond(message, {"decision": "decline"})

    def _note(self, item: Json) -> None:
        """Calls are taken as the model writes them, since Codex asks for their results one by one, in any order."""
        if item["type"] in ("reasoning", "function_call"):
            self.replying = True
        is_own = item.get("name") in self._tool_names and item.get("namespace") in (None, "functions")
        if item["type"] == "function_call" and is_own and item["call_id"] not in self._awaited:
            with suppress(ValueError):  # Codex refuses arguments that are not JSON
                self._expect(Call(id=item["call_id"], name=item["name"], args=json.loads(item["arguments"])))

    def _expect(self, call: Call) -> None:
        self._results[call["id"]] = self._awaited[call["id"]] = Future()
        self.events.put(Called(call))

    def _count(self, usage: Json | None) -> None:
        names = "inputTokens", "outputTokens", "cachedInputTokens", "cacheWriteInputTokens", "reasoningOutputTokens"
        self.events.put(Used(usage_report(*(usage.get(name) or 0 for name in names)) if usage else None))
        self.replying = False


def _dynamic_tool(tool: Json) -> Json:
    return {
        "type": "function",
        "name": tool["name"],
        "description": tool["description"],
        "inputSchema": tool["parameters"],
    }


def _failure(error: Json) -> Failed:
    reason, cause = error["message"], error.get("codexErrorInfo") or "other"
    if isinstance(cause, dict):  # a failure of HTTP, with its status
        cause = (next(iter(cause.values())) or {}).get("httpStatusCode") or 503
    if cause in ("usageLimitExceeded", "rateLimitExceeded", 429) and "billing" not in reason:
        return Failed("limit", reason)
    if cause == "contextWindowExceeded":
        return Failed("overflow", reason)
    if cause in ("unauthorized", 401):
        return Failed("login", reason)
    if cause in ("serverOverloaded", "internalServerError", "other") or (isinstance(cause, int) and cause >= 500):
        return Failed("unavailable", reason)
    return Failed("rejected", reason)


@cache
def _catalog() -> str:
    with tempfile.TemporaryDirectory() as home:
        command = [bundled_codex_path(), "debug", "models", "--bundled"]
        listed = subprocess.run(
            command, cwd=home, env={"CODEX_HOME": home}, capture_output=True, check=True, timeout=START_SECONDS
        )
    return json.dumps({"models": [model | NO_MODEL_TOOLS for model in json.loads(listed.stdout)["models"]]})
