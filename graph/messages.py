"""The state's `messages`. Going out, they are the latest exchange with the author. Coming in, they are hints."""

import json
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    HumanMessage,
    ToolMessage,
    convert_to_messages,
    messages_from_dict,
)

from twin.authors.pictures import data_url
from twin.errors import BadInputError
from twin.graph.state import MESSAGES_BYTES, PICTURES, State, cut, fingerprint
from twin.journal.conversation import Conversation
from twin.journal.entries import Brief, Hint, Reply, ToolResult
from twin.journal.history import History

OURS = "twin-"  # begins the id of each message made here
MAX_HINT = 4000  # characters
MAX_MESSAGES, MAX_CALLS = 10, 5
TEXT_BYTES = (16_000, 8000, 4000, 2000, 500, 50)  # for one message; each is tried until all fit


def check_hints(messages: Any) -> None:
    if any(len(hint) > MAX_HINT for hint in hints_in(messages)):
        raise BadInputError(f"a hint can have at most {MAX_HINT:,} characters")


def hints_in(messages: Any) -> list[str]:
    """What a person has written."""
    messages = messages if isinstance(messages, list) else [messages] if messages else []
    try:
        given = convert_to_messages(messages)
    except (ValueError, TypeError, NotImplementedError):
        raise BadInputError('messages must be a list such as [{"role": "user", "content": "a hint"}]') from None
    written = (message for message in given if message.type == "human" and not (message.id or "").startswith(OURS))
    return [text for message in written if (text := message.text.strip())]


def take_hints(state: State, history: History) -> bool:
    """Records each hint once, though a node that is interrupted runs again from its top. Says if there were any."""
    hints = [hint[:MAX_HINT] for hint in hints_in(state.get("messages"))]
    if hints and history.log[-1].phase != "won":
        seen = state.get("seq", -1) if state.get("run") == history.journal.folder.name else history.seq
        recorded = [row.body["text"] for row in history.journal.read(seen + 1) if row.kind == "hint"]
        for hint in hints:
            if hint not in recorded:
                history.record(Hint(hint))
    return bool(hints)


def showing_messages(conversation: Conversation, state: State, anew: bool) -> State:
    """Nothing, unless there is something new to show."""
    counts = conversation.briefs_per_level.total(), conversation.turns, len(conversation.messages)
    mark = f"{counts}{len(conversation.unread_hints)}{fingerprint(state.get('predicted', ''))}"
    if mark == state.get("messages_shown") and not anew:
        return {}
    for limit in TEXT_BYTES:
        messages = list(_latest(conversation, state, limit))
        if len(json.dumps([message.model_dump() for message in messages])) <= MESSAGES_BYTES:
            break
    return {"messages": messages, "messages_shown": mark}


def _latest(conversation: Conversation, state: State, limit: int) -> Iterator[AnyMessage]:
    """The brief, what has followed it, and then what the next brief will tell."""
    prefix = f"{OURS}{conversation.briefs_per_level.total()}"
    if brief := conversation.brief:
        yield HumanMessage(_content(brief.text, map(data_url, brief.pictures), limit), name="brief", id=prefix)
    since = list(takewhile(lambda message: not isinstance(message, Brief), reversed(conversation.messages)))
    for number, message in list(enumerate(reversed(since)))[-MAX_MESSAGES:]:
        if isinstance(message, Reply) and (message.text or message.calls):
            yield _reply(message, f"{prefix}-{number}", limit)
        elif isinstance(message, ToolResult):
            content = _content(message.text, map(data_url, message.pictures), limit)
            yield ToolMessage(content, tool_call_id=cut(message.id, 80), id=f"{prefix}-{number}")
    if predicted := state.get("predicted"):
        text = f"{state.get('counterexample')}\nThe pictures: {', '.join(PICTURES)}."
        content = _content(text, (str(state.get(name)) for name in PICTURES), limit)
        yield HumanMessage(content, name="counterexample", id=f"{prefix}-{fingerprint(predicted + text)}")
    for number, hint in list(enumerate(conversation.unread_hints))[-MAX_CALLS:]:
        yield HumanMessage(cut(hint, limit), name="hint", id=f"{prefix}-hint-{number}")


def _content(text: str, pictures: Iterator[str], limit: int) -> Any:
    """Pictures have as much room again as the text."""
    blocks, room = [], limit
    for url in pictures:
        if (room := room - len(url)) >= 0:
            blocks.append({"type": "image_url", "image_url": {"url": url}})
    return [{"type": "text", "text": cut(text, limit)}, *blocks] if blocks else cut(text, limit)


def _reply(reply: Reply, own_id: str, limit: int) -> AIMessage:
    """It keeps the model's id, so that a client which has streamed its tokens shows it once."""
    sent = messages_from_dict([reply.message])[0] if reply.message else AIMessage("")
    reasoning = "".join(str(block.get("reasoning", "")) for block in sent.content_blocks)
    content: Any = cut(reply.text, limit)
    if reasoning:
        content = [{"type": "reasoning", "reasoning": cut(reasoning, limit)}, {"type": "text", "text": content}]
    calls = [
        {"id": cut(call["id"], 80), "name": cut(call["name"], 80), "args": _arguments(call["args"], limit)}
        for call in reply.calls[:MAX_CALLS]
    ]
    return AIMessage(content, tool_calls=calls, id=cut(sent.id or own_id, 80))


def _arguments(args: Any, limit: int) -> dict[str, Any]:
    if isinstance(args, dict):
        short = {name: cut(value, limit) if isinstance(value, str) else value for name, value in args.items()}
        if len(json.dumps(short)) <= 2 * limit:
            return short
    return {"json": cut(json.dumps(args), limit)}
