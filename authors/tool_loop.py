"""The `model` author: a tool-calling chat model, in any role. One turn is one request."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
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
from twin.authors.chat.client import Chat, ContextOverflowError, was_cut_off
from twin.authors.desk import Desk
from twin.authors.pictures import data_url
from twin.authors.role import Role
from twin.errors import StopRunError
from twin.journal.conversation import Conversation
from twin.journal.entries import Call, Message, Reply, ToolResult
from twin.prompts import phrase

CONTEXT_TOKENS = 128_000
MAX_TURNS_WITHOUT_ACTION = 30
MAX_TURNS_WITHOUT_CALL = 4


class ToolLoop[D: Desk]:
    plans_for_itself = False

    def __init__(self, chat: Chat, role: Role[D]) -> None:
        self.chat, self.role = chat, role

    def turn(self, desk: D) -> None:
        conversation = desk.history.conversation
        if not conversation.unanswered:  # a reply that was paid for before a crash is used, not asked for again
            _check_progress(conversation)
            self.chat.check_budget(conversation.spent)
            if memory.request_size(desk, self.role) > CONTEXT_TOKENS:
                memory.trim(desk, self.role)
            desk.history.record(self._ask(desk))
        self.role.answer_calls(desk)

    def _ask(self, desk: D) -> Reply:
        conversation, brief = desk.history.conversation, desk.history.conversation.brief
        assert brief, "a wall briefs its author first"
        cache_key = hashlib.sha256(str(desk.history.journal.folder).encode()).hexdigest()[:16]
        while True:
            messages = as_chat(self.role.manual(desk), conversation.messages, self.chat.pictures_in_results)
            try:
                said = self.chat.ask(messages, self.role.specifications(), cache_key, brief.situation == "stuck")
                break
            except ContextOverflowError:
                if not memory.trim(desk, self.role):
                    raise
        reply = Reply(said.text, _calls(said), brief.wall, {}, message_to_dict(said), was_cut_off(said))
        estimate = memory.request_size(desk, self.role), memory.tokens_in(said.text + json.dumps(reply.calls))
        return replace(reply, usage=self.chat.usage(said, fallback=estimate))


def as_chat(manual: str, conversation: Sequence[Message], pictures_in_results: bool) -> list[BaseMessage]:
    """Between trims it only grows at its end, so that the server's cache serves all the rest."""
    messages: list[BaseMessage] = [SystemMessage(manual)]
    held: list[str] = []  # Chat Completions takes pictures from the user only, and only after the last result
    for message, following in zip(conversation, [*conversation[1:], None], strict=True):
        if isinstance(message, Reply):
            messages += _replayed(message)
        elif not isinstance(message, ToolResult):
            messages.append(HumanMessage(_content(message.text, message.pictures)))
        elif pictures_in_results:
            messages.append(ToolMessage(_content(message.text, message.pictures), tool_call_id=message.id))
        else:
            messages.append(ToolMessage(message.text, tool_call_id=message.id))
            held += message.pictures
        if held and not isinstance(following, ToolResult):
            messages.append(HumanMessage(_content(phrase("picture_follows"), held)))
            held = []
    return messages


def _replayed(reply: Reply) -> list[BaseMessage]:
    if not reply.calls:  # the API refuses reasoning with nothing after it, so only the words go back
        nudge = HumanMessage(phrase("cut_off" if reply.cut_off else "use_a_tool"))
        return [AIMessage(reply.text), nudge] if reply.text else [nudge]
    if reply.message:
        return messages_from_dict([reply.message])
    calls = [{**call, "args": call["args"] if isinstance(call["args"], dict) else {}} for call in reply.calls]
    return [AIMessage("", tool_calls=calls)]  # from a stretch of the run that another author played


def _content(text: str, pictures: list[str]) -> Any:
    if not pictures:
        return text
    images = [{"type": "image_url", "image_url": {"url": data_url(picture)}} for picture in pictures]
    return [{"type": "text", "text": text}, *images] if text else images


def _calls(reply: AIMessage) -> list[Call]:
    """Malformed calls too, since the API wants each one answered."""
    calls: list[Any] = [*reply.tool_calls, *reply.invalid_tool_calls]
    return [Call(id=str(call["id"]), name=str(call["name"]), args=call["args"]) for call in calls]


def _check_progress(conversation: Conversation) -> None:
    turns = conversation.turns_since_action
    if turns >= MAX_TURNS_WITHOUT_ACTION:
        raise StopRunError("blocked", f"the model took {turns} turns without reaching an action")
    replies = [message for message in conversation.messages if isinstance(message, Reply)][-MAX_TURNS_WITHOUT_CALL:]
    if min(turns, len(replies)) >= MAX_TURNS_WITHOUT_CALL and not any(reply.calls for reply in replies):
        said = " ".join(replies[-1].text.split())[:120]
        raise StopRunError("blocked", f"the model called no tool in {len(replies)} replies; its last said {said!r}")
