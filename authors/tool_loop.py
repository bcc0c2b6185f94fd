"""The `model` author: a tool-calling chat model, in any role. One turn is one request."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    message_to_dict,
    messages_from_dict,
)

from twin.authors import memory
from twin.authors.caps import check_progress
from twin.authors.chat.client import Chat, ContextOverflowError
from twin.authors.chat.cost import Usage
from twin.authors.desk import Desk
from twin.authors.pictures import data_url
from twin.authors.role import Role
from twin.journal.entries import Charge, Message, Reply, ToolResult
from twin.journal.history import History
from twin.prompts import phrase


class ToolLoop[D: Desk]:
    plans_for_itself = False

    def __init__(self, chat: Chat, role: Role[D]) -> None:
        self.chat, self.role = chat, role

    def turn(self, desk: D) -> None:
        conversation = desk.history.conversation
        if not conversation.unanswered:  # a reply that was paid for before a crash is used, not asked for again
            check_progress(conversation)
            if memory.request_size(desk, self.role) > self.chat.context_tokens:
                memory.trim(desk, self.role)
            desk.history.record(self._ask(desk))
        self.role.answer_calls(desk)

    def _ask(self, desk: D) -> Reply:
        conversation, brief = desk.history.conversation, desk.history.conversation.brief
        assert brief, "a wall briefs its author first"
        cache_key = hashlib.sha256(str(desk.history.journal.folder).encode()).hexdigest()[:16]
        tools, ledger = self.role.specifications(), JournalLedger(desk.history, brief.wall)
        while True:
            messages = as_chat(self.role.manual(desk), conversation.messages)
            try:
                answer = self.chat.ask(messages, tools, ledger, cache_key, harder=brief.situation == "stuck")
            except ContextOverflowError:
                if not memory.trim(desk, self.role):
                    raise
            else:
                message, usage = answer.message, answer.usage.figures()
                return Reply(message.text, answer.calls, brief.wall, usage, message_to_dict(message), answer.cut_off)


@dataclass(frozen=True)
class JournalLedger:
    """Counts each request in the journal before it is sent. The reply's entry replaces that count."""

    history: History
    wall: str

    def spent(self) -> Mapping[str, float]:
        return self.history.conversation.spent

    def reserve(self, usage: Usage) -> None:
        self.history.record(Charge(self.wall, usage.figures(), reserve=True))

    def settle(self, usage: Usage) -> None:
        self.history.record(Charge(self.wall, usage.figures()))


def as_chat(manual: str, conversation: Sequence[Message]) -> list[BaseMessage]:
    """Between trims it only grows at its end, so that the server's cache serves all the rest."""
    messages: list[BaseMessage] = [SystemMessage(manual)]
    for message in conversation:
        if isinstance(message, Reply):
            messages += _replayed(message)
        elif isinstance(message, ToolResult):
            messages.append(ToolMessage(_content(message.text, message.pictures), tool_call_id=message.id))
        else:
            messages.append(HumanMessage(_content(message.text, message.pictures)))
    return messages


def _replayed(reply: Reply) -> list[BaseMessage]:
    if reply.message:
        said = messages_from_dict([reply.message])[0]
    else:  # from a stretch of the run that another author played
        calls = [{**call, "args": call["args"] if isinstance(call["args"], dict) else {}} for call in reply.calls]
        said = AIMessage(reply.text, tool_calls=calls)
    if reply.calls:
        return [said]
    nudge = HumanMessage(phrase("cut_off" if reply.cut_off else "use_a_tool"))
    return [said, nudge] if reply.text.strip() else [nudge]  # APIs refuse reasoning with nothing after it


def _content(text: str, pictures: list[str]) -> Any:
    if not pictures:
        return text
    images = [{"type": "image_url", "image_url": {"url": data_url(picture)}} for picture in pictures]
    return [{"type": "text", "text": text}, *images] if text else images
