"""What was said at each halt: the brief, and the author's reply with its tool calls and their results."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from twin.evals.metrics.story import Story
from twin.journal.entries import Brief, Message, Reply, ToolResult


class Passage(NamedTuple):
    kind: str  # brief, reply, call or result
    title: str
    text: str


def halts_of(story: Story) -> dict[int, list[Passage]]:
    """By the number of actions taken."""
    groups = groupby(story.all_messages, key=lambda pair: pair[0])
    return {at: list(_passages(message for _, message in pairs)) for at, pairs in groups}


def _passages(messages: Iterable[Message]) -> Iterator[Passage]:
    for message in messages:
        match message:
            case Brief():
                yield Passage("brief", f"Brief from {message.wall}{_pictures(message.pictures)}", message.text)
            case Reply():
                if message.text or not message.calls:
                    yield Passage("reply", "Reply, cut off" if message.cut_off else "Reply", message.text)
                for call in message.calls:
                    yield Passage("call", f"Call to {call['name']}", _arguments(call["args"]))
            case ToolResult():
                yield Passage("result", f"Result{_pictures(message.pictures)}", message.text)


def _pictures(pictures: list[str]) -> str:
    return " (pictures not shown)" if pictures else ""


def _arguments(arguments: Any) -> str:
    """Code keeps its lines. A model may have sent anything in place of an object."""
    if not isinstance(arguments, dict):
        return as_text(arguments)
    texts = {name: as_text(value) for name, value in arguments.items()}
    return "\n".join(f"{name}:\n{text}" if "\n" in text else f"{name}: {text}" for name, text in texts.items())


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
