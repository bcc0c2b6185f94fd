"""The `external` author: a person or a coding agent, given the briefs and tools that a model would get."""

import json
from typing import Any

from twin.authors import memory
from twin.authors.desk import Desk
from twin.authors.pictures import data_url
from twin.authors.role import Report, Role
from twin.journal.conversation import Conversation
from twin.journal.entries import Brief, Call, Reply, ToolResult


class AwaitingCall(Exception):
    """Ends a baseline's loop, which has no graph to interrupt, until the external author calls a tool."""


class ExternalAuthor[D: Desk]:
    plans_for_itself = False

    def __init__(self, role: Role[D]) -> None:
        self.role = role

    def turn(self, desk: D) -> None:
        """Interrupts the graph. Resume it with `{"tool": name, "args": {...}}`."""
        from langgraph.types import interrupt

        conversation = desk.history.conversation
        if conversation.unanswered:
            return self.role.answer_calls(desk)
        news = unread(conversation)
        question: dict[str, Any] = {"brief": news.text, "pictures": [data_url(picture) for picture in news.pictures]}
        if not conversation.turns:
            question |= {"manual": self.role.manual(desk), "tools": self.role.specifications()}
        answer = interrupt(question)
        answer = answer if isinstance(answer, dict) else {}
        call_tool(desk, self.role, str(answer.get("tool")), answer.get("args", {}))


def call_tool[D: Desk](desk: D, role: Role[D], name: str, args: Any) -> None:
    """One turn. Its tokens are estimated from the request that `model` would have sent, without reasoning."""
    conversation = desk.history.conversation
    role.answer_calls(desk)
    calls = [Call(id=f"call_{conversation.turns}", name=name, args=args)]
    usage = {"input": memory.request_size(desk, role), "output": memory.tokens_in(json.dumps(calls)), "estimated": 1.0}
    desk.history.record(Reply("", calls, conversation.brief.wall if conversation.brief else "", usage))
    role.answer_calls(desk)


def unread(conversation: Conversation, whole_wall: bool = False) -> Report:
    """What has come since the author's last call; or with `whole_wall`, from the latest brief on."""
    news: list[Brief | ToolResult] = []
    for message in reversed(conversation.messages):
        if isinstance(message, Brief | ToolResult):
            news.insert(0, message)
        if isinstance(message, Brief if whole_wall else Reply):
            break
    return Report("\n\n".join(part.text for part in news), [picture for part in news for picture in part.pictures])
