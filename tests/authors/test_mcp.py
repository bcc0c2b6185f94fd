"""`twin mcp`, driven by the MCP SDK's own client."""

import sys

import anyio
from mcp import ClientSession, StdioServerParameters, stdio_client

import twin
from twin import prompts
from twin.authors.tools import TWIN_AUTHOR
from twin.graph import runs


def test_a_game_is_won_over_mcp(maze_source, tmp_path):
    twin.play(author="external", out=tmp_path)
    command = ["-c", "from twin.cli.main import main; main()", "mcp", str(tmp_path)]

    async def converse():
        server = stdio_client(StdioServerParameters(command=sys.executable, args=command))
        async with server as streams, ClientSession(*streams) as session:
            await session.initialize()
            calls = [("brief", {}), ("look", {"views": "rows"}), ("edit", {"source": maze_source, "onward": True})]
            return (await session.list_tools()).tools, [await session.call_tool(*call) for call in calls]

    tools, (brief, refused, ending) = anyio.run(converse)

    assert [tool.input_schema for tool in tools[1:]] == [spec["parameters"] for spec in TWIN_AUTHOR.specifications()]
    assert brief.content[0].text.startswith(prompts.render("manual"))
    assert [part.type for part in brief.content] == ["text", "image"]
    assert refused.is_error
    assert "The run has ended (won)" in ending.content[0].text
    assert runs.read(tmp_path).authors == ["external"]
