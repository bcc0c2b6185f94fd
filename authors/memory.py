"""Keeps a conversation inside a model's context, by dropping its oldest part in large blocks."""

import json

from twin.authors.chat.tokens import tokens_in as tokens_in
from twin.authors.desk import Desk
from twin.authors.role import Role
from twin.journal.entries import Message, Reply, ToolResult, Trim


def size_of(message: Message) -> int:
    """A reply goes back with its reasoning, which only the server has counted."""
    if isinstance(message, Reply):
        return int(message.usage.get("output", 0)) or tokens_in(message.text + json.dumps(message.calls))
    return tokens_in(message.text, len(message.pictures))


def request_size[D: Desk](desk: D, role: Role[D]) -> int:
    """As the server last counted it, plus an estimate of what has come since."""
    conversation, total = desk.history.conversation, 0
    for message in reversed(conversation.messages):
        total += size_of(message)
        if isinstance(message, Reply) and message.usage.get("input") and not conversation.just_trimmed:
            return total + int(message.usage["input"])
    return total + tokens_in(role.preface(desk))


def trim[D: Desk](desk: D, role: Role[D]) -> bool:
    """Drops the older half, so that the server's cache is lost seldom. False if nothing can go.

    The latest reply and all that follows it always stay, so no result is lost before it has been read.
    """
    messages = desk.history.conversation.messages
    latest = max((at for at, message in enumerate(messages) if isinstance(message, Reply)), default=0)
    excess, dropped = sum(map(size_of, messages)) / 2, 0
    while dropped < latest and (excess > 0 or isinstance(messages[dropped], ToolResult)):
        excess -= size_of(messages[dropped])
        dropped += 1
    if all(isinstance(message, Trim) for message in messages[:dropped]):
        return False
    recap = role.recap(desk)
    desk.history.record(Trim(dropped, recap.text, recap.pictures))
    return True
