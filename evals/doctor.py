"""Checks what a run will need, in seconds and for at most a cent."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from twin import prompts
from twin.errors import BadInputError, StopRunError
from twin.frames import RESET, SIZE
from twin.graph.context import Context
from twin.log import Transition
from twin.sandbox import choose_sandbox, open_sandbox
from twin.sandbox.lab import Lab
from twin.version import IDENTITY

if TYPE_CHECKING:
    from twin.authors.chat.client import Chat, Completion
    from twin.authors.chat.cost import Usage

MAX_DOLLARS = 0.01
INPUT_TOKENS = 700  # the question, with what providers add for a tool and a picture
MAX_REPLY_TOKENS, UNPRICED_REPLY_TOKENS, MIN_REPLY_TOKENS = 2000, 400, 40
SILENCE_SECONDS = 60
MIN_CONTEXT_TOKENS = 12_000  # the manual, the tools, a first brief and a twin
RED = 8


@dataclass(frozen=True)
class Finding:
    subject: str
    verdict: Literal["ok", "warning", "failed", "skipped"]
    detail: str


def examine(context: Context) -> Iterator[Finding]:
    checks: dict[str, Callable[[Context], Iterator[Finding]]] = {"sandbox": _sandbox, "model": _model, "ARC key": _arc}
    for subject, check in checks.items():
        try:
            yield from check(context)
        except (StopRunError, BadInputError) as error:
            yield Finding(subject, "failed", str(error))


def _sandbox(context: Context) -> Iterator[Finding]:
    name = choose_sandbox(context.sandbox)
    log = [Transition.after(None, RESET, [np.zeros((SIZE, SIZE), np.uint8)], 0, "playing", [1])]
    with closing(open_sandbox(name)) as sandbox:
        printed = Lab(sandbox).scratch(IDENTITY, log, "print(6 * 7)").strip()
    if printed == "42":
        yield Finding("sandbox", "ok", f"{name}: started, and ran code")
    else:
        yield Finding("sandbox", "failed", f"{name}: {' '.join(printed.split())[:300]}")


def _arc(context: Context) -> Iterator[Finding]:
    if not (os.environ.get("ARC_API_KEY") or context.online or context.competition):
        yield Finding("ARC key", "skipped", "ARC_API_KEY is not set, and --online is not given")
        return
    from twin.games.service import Service

    with closing(Service()) as service:
        games = f"{len(service.games())} games at {service.address}"
    if os.environ.get("ARC_API_KEY"):
        yield Finding("ARC key", "ok", f"accepted: {games}")
    else:
        yield Finding("ARC key", "warning", f"an anonymous key gets {games}: set ARC_API_KEY for the rest")


def _model(context: Context) -> Iterator[Finding]:
    if (author := context.stored()["author"]) != "model":
        yield Finding("model", "skipped", f"the author would be {author}: set OPENAI_API_KEY, --model or --base-url")
        return
    from twin.authors.chat.client import Chat

    Chat(context).provider.server.forget()
    chat = Chat(context)
    yield from _trial(chat)
    yield _price(chat)
    yield _context(Chat(context))  # a new one, to recall what the trial found


def _trial(chat: "Chat") -> Iterator[Finding]:
    """One question, whose answer is a tool call that names the colour of a picture."""
    from twin.authors.chat.client import Chat

    limit = min(_affordable_reply(chat), chat.reply_tokens)
    if limit < MIN_REPLY_TOKENS:
        yield Finding("model", "skipped", f"{chat.name} cannot answer in the tokens that a cent and the settings allow")
        return
    cheap: dict[str, Any] = {
        "reply_tokens": limit,
        "effort": "none" if chat.settings.effort == "none" else "low",
        "max_cost": None,
    }
    cheap["request_seconds"] = min(chat.settings.request_seconds, SILENCE_SECONDS)
    asker = Chat(chat.settings.model_copy(update=cheap))
    answer = _ask(asker)
    cost = "" if answer.usage.dollars is None else f", for ${answer.usage.dollars:.4f}"
    yield Finding("model", "ok", f"{chat.name} answered{cost}")
    colours = [call["args"].get("colour") for call in answer.calls if isinstance(call["args"], dict)]
    if any(colours):
        yield Finding("tool call", "ok", "it called the tool")
    elif answer.cut_off and not answer.message.text:
        yield Finding("tool call", "warning", f"not known: it was still thinking after {limit} tokens")
    else:
        advice = "turn on the server's tool calling, or choose another --model"
        yield Finding("tool call", "failed", f"it made none, and said {answer.message.text[:60]!r}: {advice}")
    if not chat.settings.vision:
        yield Finding("picture", "skipped", "--no-vision is given")
    elif not asker.vision:
        yield Finding("picture", "warning", "it takes no pictures, so Twin will send none")
    elif "red" in str(colours).lower():
        yield Finding("picture", "ok", "it named the colour")
    else:
        yield Finding("picture", "warning", "it took the picture, but did not name its colour: consider --no-vision")


def _affordable_reply(chat: "Chat") -> int:
    question, per_token = chat.tariff.dollars(INPUT_TOKENS, 0), chat.tariff.dollars(0, 1)
    if question is None:
        return UNPRICED_REPLY_TOKENS
    return min(int((MAX_DOLLARS - question) / (per_token or 1e-12)), MAX_REPLY_TOKENS)


def _ask(chat: "Chat") -> "Completion":
    from langchain_core.messages import HumanMessage

    from twin.authors.pictures import data_url, png

    words = prompts.table("chat")["doctor"]
    content: Any = words["question"]
    if chat.vision:
        picture = data_url(png([np.full((SIZE, SIZE), RED, np.uint8)], zoom=1))
        content = [
            {"type": "text", "text": content},
            {"type": "image_url", "image_url": {"url": picture}},
        ]
    schema = {"type": "object", "properties": {"colour": {"type": "string"}}, "required": ["colour"]}
    tool = {"name": "report", "description": words["about"], "parameters": schema}
    return chat.ask([HumanMessage(content)], [tool], _NoLedger(), "doctor", retries=0)


class _NoLedger:
    """With no retries, only one request can cost anything, and its output limit bounds that."""

    def spent(self) -> Mapping[str, float]:
        return Counter()

    def reserve(self, usage: "Usage") -> None: ...

    def settle(self, usage: "Usage") -> None: ...


def _price(chat: "Chat") -> Finding:
    read, made = chat.tariff.dollars(1000, 0), chat.tariff.dollars(0, 1000)
    if read is not None and made is not None:
        return Finding("price", "ok", f"${read * 1000:g} for a million input tokens, ${made * 1000:g} for output")
    if chat.settings.max_cost is not None:
        return Finding("price", "failed", "unknown, and --max-cost needs it: give --price INPUT,OUTPUT")
    return Finding("price", "warning", "unknown, so only --max-tokens limits a run: give --price INPUT,OUTPUT")


def _context(chat: "Chat") -> Finding:
    plan = f"Twin will fill {chat.context_tokens:,}, with replies of up to {chat.reply_tokens:,}"
    if not chat.window:
        return Finding("context", "warning", f"unknown; {plan}, until the server refuses: give --context-tokens")
    if chat.window < MIN_CONTEXT_TOKENS:
        advice = "give the server 32,768 or more (llama.cpp: -c; Ollama: OLLAMA_CONTEXT_LENGTH; vLLM: --max-model-len)"
        return Finding("context", "failed", f"{chat.window:,} tokens is too few: {advice}")
    return Finding("context", "ok", f"{chat.window:,} tokens; {plan}")
