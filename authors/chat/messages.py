"""Fits a conversation to what one server takes."""

import json
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage

from twin import prompts

CALL_BLOCKS = ("function_call", "tool_use", "tool_call", "tool_call_chunk", "invalid_tool_call")


def count_pictures(messages: Sequence[BaseMessage]) -> int:
    return sum(_is_picture(block) for message in messages for block in message.content)


def with_newest_pictures(messages: Sequence[BaseMessage], limit: int) -> list[BaseMessage]:
    excess, fitted = count_pictures(messages) - limit, []
    for message in messages:
        if excess > 0 and count_pictures([message]):
            blocks = []
            for block in message.content:
                if excess > 0 and _is_picture(block):
                    block, excess = {"type": "text", "text": prompts.table("chat")["picture_left_out"]}, excess - 1
                blocks.append(block)
            message = _with_blocks(message, blocks)
        fitted.append(message)
    return fitted


def with_pictures_after_results(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Chat Completions takes pictures from the user only, and only after the last of a reply's results."""
    fitted: list[BaseMessage] = []
    held: list[Any] = []
    for message, following in zip(messages, [*messages[1:], None], strict=True):
        if isinstance(message, ToolMessage) and isinstance(message.content, list):
            held += filter(_is_picture, message.content)
            message = _with_blocks(message, [block for block in message.content if not _is_picture(block)])
        fitted.append(message)
        if held and not isinstance(following, ToolMessage):
            fitted.append(HumanMessage([{"type": "text", "text": prompts.phrase("picture_follows")}, *held]))
            held = []
    return fitted


def with_calls(reply: AIMessage, calls: list[ToolCall]) -> AIMessage:
    """The reply with these calls in place of its own, in the provider's raw copies of them too."""
    content: Any = reply.content
    if isinstance(content, list):
        by_id, content = {call["id"]: call for call in calls}, []
        for block in reply.content:
            if not isinstance(block, dict) or block.get("type") not in CALL_BLOCKS:
                content.append(block)
            elif call := by_id.get(block.get("call_id") or block.get("id")):
                if block["type"] == "function_call":
                    content.append(block | {"arguments": json.dumps(call["args"])})
                elif block["type"] == "tool_use":
                    content.append({"type": "tool_use", "id": call["id"], "name": call["name"], "input": call["args"]})
                elif block["type"] == "tool_call":
                    content.append(block | {"args": call["args"]})
    extras = {name: value for name, value in reply.additional_kwargs.items() if name != "tool_calls"}
    update = {"content": content, "tool_calls": calls, "invalid_tool_calls": [], "additional_kwargs": extras}
    return reply.model_copy(update=update)


def replayable(message: BaseMessage, provider: str | None) -> BaseMessage:
    """Servers refuse a request that holds a call which is not JSON, or another provider's reasoning."""
    if not isinstance(message, AIMessage):
        return message
    if message.invalid_tool_calls:
        emptied = [ToolCall(name=call["name"] or "", args={}, id=call["id"]) for call in message.invalid_tool_calls]
        message = with_calls(message, [*message.tool_calls, *emptied])
    if provider and message.response_metadata.get("model_provider", provider) != provider:
        return AIMessage(message.text, tool_calls=message.tool_calls)
    return message


def _is_picture(block: Any) -> bool:
    return isinstance(block, dict) and block.get("type") in ("image_url", "image")


def _with_blocks(message: BaseMessage, blocks: list[Any]) -> BaseMessage:
    """Text alone goes as a string, which every server takes."""
    content = blocks if any(map(_is_picture, blocks)) else "\n".join(block["text"] for block in blocks)
    return message.model_copy(update={"content": content})
