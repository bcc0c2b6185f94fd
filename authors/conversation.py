"""The conversation with an author, which lives in the journal: briefs, replies and tool results."""

import json
from typing import Any, TypedDict

from twin import prompts
from twin.journal.history import Body, History

CHARACTERS_PER_TOKEN = 2.5  # prose runs near 4, code near 3, and hex rows near 2
TOKENS_PER_PICTURE = 400


class Call(TypedDict):
    id: str
    name: str
    args: Any


def unanswered(history: History) -> list[Call]:
    """The calls of the latest reply that have no result yet, as after a crash."""
    answered = set()
    for kind, body in reversed(history.conversation):
        if kind == "reply":
            return [call for call in body["calls"] if call["id"] not in answered]
        answered.add(body.get("id"))
    return []


def estimate_tokens(body: Body) -> int:
    characters = len(body.get("text", "")) + len(json.dumps(body.get("calls", "")))
    return round(characters / CHARACTERS_PER_TOKEN) + TOKENS_PER_PICTURE * len(body.get("pictures", ()))


def context_tokens(history: History) -> int:
    """The size of the next request: as the server last counted it, plus an estimate of what has come since."""
    total = 0
    for kind, body in reversed(history.conversation):
        if kind == "reply" and body["usage"].get("input"):
            return int(total + body["usage"]["input"] + body["usage"]["output"])
        total += estimate_tokens(body)
    return total + estimate_tokens({"text": prompts.render("manual") + json.dumps(prompts.table("tools"))})
