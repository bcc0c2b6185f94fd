"""From a run's settings to its author. Each is imported only if chosen, since some are slow to load."""

from functools import partial
from typing import TYPE_CHECKING, Any

from twin.authors.chat.settings import ChatSettings
from twin.authors.desk import Author
from twin.authors.role import Role
from twin.errors import StopRunError

if TYPE_CHECKING:
    from twin.authors.agents.agent import Agent


def make_author(name: str, role: Role[Any], settings: ChatSettings, seed: int) -> Author[Any]:
    if name == "builtin":
        from twin.authors.builtin import BuiltinAuthor

        return BuiltinAuthor(seed)
    if name == "external":
        from twin.authors.external import ExternalAuthor

        return ExternalAuthor(role)
    if name in ("codex", "claude"):
        from twin.authors.agents.author import AgentAuthor

        return AgentAuthor(partial(_make_agent, name), role, settings)
    from twin.authors.chat.client import Chat
    from twin.authors.tool_loop import ToolLoop

    return ToolLoop(Chat(settings), role)


def _make_agent(name: str, settings: ChatSettings) -> "Agent":
    try:
        if name == "codex":
            from twin.authors.agents.codex import Codex

            return Codex(settings)
        from twin.authors.agents.claude import Claude

        return Claude(settings)
    except ImportError as error:
        raise StopRunError("error", f"--author {name} needs {error.name}: install twin[{name}]") from None
