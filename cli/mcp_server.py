"""Serves a waiting run's brief and tools over MCP, on standard input and output."""

from pathlib import Path
from typing import Any

import anyio
from mcp import stdio_server, types
from mcp.server import Server

from twin import prompts
from twin.authors.reports import Report
from twin.authors.tools import specifications
from twin.errors import BadInputError, StopRunError
from twin.evals.tool_calls import current_brief, use_tool


def serve(folder: Path) -> None:
    current_brief(folder)  # refuses a folder that is no external run before a client connects
    server = _server(folder)

    async def run() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(run)


def _server(folder: Path) -> Server[Any]:
    one_at_a_time = anyio.CapacityLimiter(1)  # clients send calls in parallel, and a run has one writer

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        brief = {"name": "brief", "description": prompts.phrase("mcp_brief"), "parameters": {"type": "object"}}
        specs: list[dict[str, Any]] = [brief, *specifications()]
        tools = [types.Tool(name=s["name"], description=s["description"], input_schema=s["parameters"]) for s in specs]
        return types.ListToolsResult(tools=tools)

    async def call_tool(_context: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            news = await anyio.to_thread.run_sync(_answer, folder, call, limiter=one_at_a_time)
        except (BadInputError, StopRunError) as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        pictures = [types.ImageContent(data=picture, mime_type="image/png") for picture in news.pictures]
        return types.CallToolResult(content=[types.TextContent(text=news.text), *pictures])

    return Server("twin", on_list_tools=list_tools, on_call_tool=call_tool)


def _answer(folder: Path, call: types.CallToolRequestParams) -> Report:
    if call.name != "brief":
        return use_tool(folder, call.name, call.arguments or {})[0]
    news, _ = current_brief(folder)
    return Report(f"{prompts.render('manual')}\n\n{news.text}", news.pictures)
