"""From a run's settings to its author. Each is imported only if chosen, since some are slow to load."""

from typing import Any

from twin.authors.chat.settings import ChatSettings
from twin.authors.desk import Author
from twin.authors.role import Role


def make_author(name: str, role: Role[Any], settings: ChatSettings, seed: int) -> Author[Any]:
    if name == "builtin":
        from twin.authors.builtin import BuiltinAuthor

        return BuiltinAuthor(seed)
    if name == "external":
        from twin.authors.external import ExternalAuthor

        return ExternalAuthor(role)
    from twin.authors.chat.client import Chat
    from twin.authors.tool_loop import ToolLoop

    return ToolLoop(Chat(settings), role)
