"""A role's tools and their results, as MCP has them."""

from collections.abc import Iterable
from typing import Any

from mcp import types

from twin.authors.role import Report


def mcp_tools(specifications: Iterable[dict[str, Any]], meta: dict[str, Any] | None = None) -> types.ListToolsResult:
    tools = [
        types.Tool(name=tool["name"], description=tool["description"], input_schema=tool["parameters"], _meta=meta)
        for tool in specifications
    ]
    return types.ListToolsResult(tools=tools)


def mcp_result(report: Report, is_error: bool = False) -> types.CallToolResult:
    pictures = [types.ImageContent(data=picture, mime_type="image/png") for picture in report.pictures]
    return types.CallToolResult(content=[types.TextContent(text=report.text), *pictures], is_error=is_error)
