"""Claude Code, whose only tools are the role's, served from this process."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import anyio
from anyio.from_thread import start_blocking_portal
from claude_agent_sdk import (
    AssistantMessage,
    ClaudeAgentOptions,
    ClaudeSDKClient,
    Message,
    ResultMessage,
    StreamEvent,
)
from mcp import types
from mcp.server import Server

from twin.authors.agents.agent import START_SECONDS, Agent, Called, Failed, Said, Used, usage_report
from twin.authors.chat.settings import ChatSettings
from twin.authors.mcp_forms import mcp_result, mcp_tools
from twin.authors.role import Report
from twin.journal.entries import Call, Json

SERVER = "twin"
RESULT_CHARACTERS = 400_000  # above its limit, a result is put in a file that the agent could not read
ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",  # updates, telemetry and error reports
    "CLAUDE_CODE_DISABLE_ADVISOR_TOOL": "1",
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO": "1",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
    "ENABLE_TOOL_SEARCH": "false",
    # Only a streamed reply reports its usage as it ends.
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
    "DISABLE_COMPACT": "1",
    # A call lasts until the next brief, and its result carries that brief.
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "0",
    "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": "0",
    "MCP_TOOL_TIMEOUT": str(24 * 3600 * 1000),
    "MAX_MCP_OUTPUT_TOKENS": str(RESULT_CHARACTERS),
}


class Claude(Agent):
    name = "Claude Code"
    login_advice = "run `claude auth login`"

    def __init__(self, settings: ChatSettings) -> None:
        super().__init__(settings)
        self._results: dict[str, Future[Report]] = {}  # by call id
        self._usage: Json = {}  # of the reply that is coming
        self._error: str | None = None

    def start(self, manual: str, tools: list[dict[str, Any]]) -> None:
        self._portal = self._closing.enter_context(start_blocking_portal())
        self._client = ClaudeSDKClient(self._options(manual, tools))
        running, about = self._portal.start_task(self._run)
        self._closing.callback(running.cancel)
        self._end_with_twin(about["pid"])
        wanted = self._client.options.model or "default"
        self.model = {model["value"]: model.get("resolvedModel") for model in about["models"]}.get(wanted) or wanted

    def say(self, message: Report) -> None:
        sources = [{"type": "base64", "media_type": "image/png", "data": picture} for picture in message.pictures]
        content = [{"type": "text", "text": message.text}, *({"type": "image", "source": each} for each in sources)]

        async def messages() -> AsyncIterator[Json]:
            yield {"type": "user", "message": {"role": "user", "content": content}, "parent_tool_use_id": None}

        self._portal.call(self._client.query, messages())

    def answer(self, call: Call, result: Report) -> None:
        self._results.pop(call["id"]).set_result(result)

    def _options(self, manual: str, tools: list[dict[str, Any]]) -> ClaudeAgentOptions:
        settings, work = self.settings, self.folder / "work"
        work.mkdir()

        async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
            return mcp_tools(tools, {"anthropic/maxResultSizeChars": RESULT_CHARACTERS})

        server = Server(SERVER, on_list_tools=list_tools, on_call_tool=self._call_tool)
        return ClaudeAgentOptions(
            model=None if settings.model == ChatSettings().model else settings.model.removeprefix("anthropic:"),
            effort=None if settings.effort == "none" else settings.effort,
            system_prompt=manual,
            tools=[],
            mcp_servers={SERVER: {"type": "sdk", "name": SERVER, "instance": server}},
            strict_mcp_config=True,
            allowed_tools=[f"mcp__{SERVER}__{tool['name']}" for tool in tools],
            permission_mode="dontAsk",
            setting_sources=[],
            skills=[],
            verbatim_prompts=True,  # or an @path in a brief would attach that file
            extra_args={"safe-mode": None, "disable-slash-commands": None, "no-session-persistence": None},
            cwd=work,
            env=ENVIRONMENT | self._access(),
            include_partial_messages=True,
            max_buffer_size=64 * 2**20,
            stderr=lambda _line: None,
        )

    def _access(self) -> dict[str, str]:
        """The user's login, or for a server of the user's own, which must not be sent it, the key that is set."""
        if not self.settings.base_url:
            return {}
        return {
            "ANTHROPIC_BASE_URL": self.settings.base_url.rstrip("/").removesuffix("/v1"),
            "ANTHROPIC_API_KEY": os.environ.get("ANTHROPIC_API_KEY") or "none",
            "CLAUDE_CONFIG_DIR": str(self.folder / "home"),
            "CLAUDE_CODE_OAUTH_TOKEN": "",
        }

    async def _run(self, *, task_status: anyio.abc.TaskStatus[Json | None]) -> None:
        try:
            await asyncio.wait_for(self._client.connect(), START_SECONDS)
            task_status.started(await self._client.get_server_info())
            reason = "its output ended"
            try:
                async for message in self._client.receive_messages():
                    self._hear(message)
            except Exception as error:  # the SDK raises a plain Exception when the process dies
                reason = str(error)
            self.events.put(Failed("died", reason))
        finally:
            with anyio.CancelScope(shield=True), suppress(Exception):
                await self._client.disconnect()

    async def _call_tool(self, _context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        meta: Any = params.meta
        call = Call(id=meta["claudecode/toolUseId"], name=params.name, args=params.arguments or {})
        result = self._results[call["id"]] = Future()
        await anyio.sleep(0.01)  # lets `_hear` catch up with the messages that were read before this call
        self.events.put(Called(call))
        return mcp_result(await asyncio.wrap_future(result))

    def _hear(self, message: Message) -> None:
        self.heard_at = time.monotonic()
        match message:
            case StreamEvent(event={"type": "message_start", "message": reply}):
                self._count_cut_off()
                self.model, self._usage, self.replying = reply["model"], reply.get("usage") or {}, True
            case StreamEvent(event={"type": "message_delta", "usage": dict(usage)}):
                self._count(self._usage | {name: count for name, count in usage.items() if count})
            case AssistantMessage():
                self._error = message.error
            case ResultMessage():
                self._count_cut_off()
                self.events.put(_failure(message, self._error) if self._error else Said(message.result or ""))
                self._error = None

    def _count(self, usage: Json) -> None:
        names = "input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"
        fresh, made, cached, written = (usage.get(name) or 0 for name in names)
        thought = (usage.get("output_tokens_details") or {}).get("thinking_tokens") or 0
        self.events.put(Used(usage_report(fresh + cached + written, made, cached, written, thought)))
        self.replying = False

    def _count_cut_off(self) -> None:
        if self.replying:
            self.events.put(Used(None))
            self.replying = False


def _failure(result: ResultMessage, error: str) -> Failed:
    reason = result.result or error
    if error == "rate_limit":
        return Failed("limit", reason)
    if error == "authentication_failed":
        return Failed("login", reason)
    if result.terminal_reason in ("prompt_too_long", "blocking_limit"):
        return Failed("overflow", reason)
    if error == "billing_error" or 400 <= (result.api_error_status or 0) < 500:
        return Failed("rejected", reason)
    return Failed("unavailable", reason)
