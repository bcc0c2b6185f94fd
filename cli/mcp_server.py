"""Serves a waiting run's brief and tools over MCP, on standard input and output."""

from pathlib import Path
from typing import Any

import anyio
from mcp import stdio_server, types
from mcp.server import Server

from twin import prompts
from twin.authors.mcp_forms import mcp_result, mcp_tools
from twin.authors.role import Report
from twin.errors import BadInputError, StopRunError
from twin.evals.tool_calls import current_brief, manual_of, nameless, opened, role_of, use_tool
from twin.graph.run import Run


def serve(folder: Path) -> None:
    async def listen(server: Server[Any]) -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    with opened(folder) as run:
        if run.settings.online and not run.history.standing.stop:
            _ = run.game  # an open game keeps its scorecard alive, however long the first call takes to come
        anyio.run(listen, _server(run))


def _server(run: Run) -> Server[Any]:
    one_at_a_time = anyio.CapacityLimiter(1)  # clients send calls in parallel, and a run has one writer

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        brief = {"name": "brief", "description": prompts.phrase("mcp_brief"), "parameters": {"type": "object"}}
        return mcp_tools([brief, *role_of(run).specifications()])

    async def call_tool(_context: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            with nameless(run.folder, run.history.opening.game_id):
                return mcp_result(await anyio.to_thread.run_sync(_answer, run, call, limiter=one_at_a_time))
        except (BadInputError, StopRunError) as error:
            return mcp_result(Report(str(error)), is_error=True)

    return Server("twin", on_list_tools=list_tools, on_call_tool=call_tool)


def _answer(run: Run, call: types.CallToolRequestParams) -> Report:
    if call.name != "brief":
        return use_tool(run, call.name, call.arguments or {})
    news = current_brief(run)
    return Report(f"{manual_of(run)}\n\n{news.text}", news.pictures)
