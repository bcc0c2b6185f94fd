"""Serves a waiting run's brief and tools over MCP, on standard input and output."""

from pathlib import Path
from typing import Any

import anyio
from mcp import stdio_server, types
from mcp.server import Server

from twin import prompts
from twin.authors.role import Report
from twin.authors.tools import TWIN_AUTHOR
from twin.errors import BadInputError, StopRunError
from twin.evals.tool_calls import current_brief, use_tool
from twin.graph import runs
from twin.graph.run import Run


def serve(folder: Path) -> None:
    async def listen(server: Server[Any]) -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    with runs.find(folder) as run:
        current_brief(run)  # refuses a run that is not external before a client connects
        anyio.run(listen, _server(run))


def _server(run: Run) -> Server[Any]:
    one_at_a_time = anyio.CapacityLimiter(1)  # clients send calls in parallel, and a run has one writer

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        brief = {"name": "brief", "description": prompts.phrase("mcp_brief"), "parameters": {"type": "object"}}
        specs: list[dict[str, Any]] = [brief, *TWIN_AUTHOR.specifications()]
        tools = [types.Tool(name=s["name"], description=s["description"], input_schema=s["parameters"]) for s in specs]
        return types.ListToolsResult(tools=tools)

    async def call_tool(_context: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            news = await anyio.to_thread.run_sync(_answer, run, call, limiter=one_at_a_time)
        except (BadInputError, StopRunError) as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        pictures = [types.ImageContent(data=picture, mime_type="image/png") for picture in news.pictures]
        return types.CallToolResult(content=[types.TextContent(text=news.text), *pictures])

    return Server("twin", on_list_tools=list_tools, on_call_tool=call_tool)


def _answer(run: Run, call: types.CallToolRequestParams) -> Report:
    if call.name != "brief":
        return use_tool(run, call.name, call.arguments or {})
    news = current_brief(run)
    return Report(f"{TWIN_AUTHOR.manual(run.bench)}\n\n{news.text}", news.pictures)
