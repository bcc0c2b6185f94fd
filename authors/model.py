"""The `model` author: a tool-calling chat model. One turn is one request."""

import hashlib
import json
from typing import Any, ClassVar

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    message_to_dict,
    messages_from_dict,
)

from twin import prompts
from twin.authors.briefs import ensure_brief
from twin.authors.chat.client import Chat, ContextOverflowError, was_cut_off
from twin.authors.conversation import Call, context_tokens, estimate_tokens, unanswered
from twin.authors.pictures import data_url
from twin.authors.tools import TOOLS, Tools, answer_calls, specifications
from twin.authors.workbench import Workbench
from twin.errors import StopRunError
from twin.journal.history import Body, History

MAX_TURNS_WITHOUT_ACTION = 30
MAX_TURNS_WITHOUT_CALL = 4


class ModelAuthor:
    """The baselines in evals/ replace its manual, tools and briefs, and keep the rest."""

    manual, tool_words = "manual", "tools"
    tools: ClassVar[Tools] = TOOLS

    def __init__(self, chat: Chat) -> None:
        self.chat = chat

    def turn(self, bench: Workbench) -> None:
        history = bench.history
        if not unanswered(history):  # a reply that was paid for before a crash is used, not asked for again
            _check_progress(history)
            self.chat.check_budget(history.spent())
            self.brief(bench)
            try:
                reply = self._ask(history)
            except ContextOverflowError:
                self.brief(bench, rebuild=True)
                reply = self._ask(history)
            body = {"text": reply.text, "calls": _calls(reply), "cut_off": was_cut_off(reply)}
            usage = self.chat.usage(reply, fallback=(context_tokens(history), estimate_tokens(body)))
            history.record("reply", **body, message=message_to_dict(reply), wall=bench.wall, usage=usage)
        answer_calls(bench, self.tools)

    def brief(self, bench: Workbench, rebuild: bool = False) -> None:
        ensure_brief(bench, rebuild)

    def _ask(self, history: History) -> AIMessage:
        cache_key = hashlib.sha256(json.dumps(history.opening["time"]).encode()).hexdigest()[:16]
        stuck = history.brief is not None and history.brief["situation"] == "stuck"
        messages = messages_of(history, self.chat.pictures_in_results, self.manual)
        return self.chat.ask(messages, specifications(self.tools, self.tool_words), cache_key, harder=stuck)


def messages_of(history: History, pictures_in_results: bool, manual: str = "manual") -> list[BaseMessage]:
    """Only ever grows at its end between rebuilds, so that the server's cache serves all the rest."""
    messages: list[BaseMessage] = [SystemMessage(prompts.render(manual))]
    held: list[str] = []  # Chat Completions takes pictures from the user only, and only after the last result
    for kind, body in [*history.conversation, ("end", {})]:
        if kind != "result" and held:
            messages.append(HumanMessage(_content({"text": prompts.phrase("picture_follows"), "pictures": held})))
            held = []
        if kind == "brief":
            messages.append(HumanMessage(_content(body)))
        elif kind == "result":
            held += [] if pictures_in_results else body["pictures"]
            messages.append(
                ToolMessage(_content(body) if pictures_in_results else body["text"], tool_call_id=body["id"])
            )
        elif kind == "reply" and body["calls"]:
            messages.append(_replayed(body))
        elif kind == "reply":
            # Reasoning with nothing after it is refused by the API, so only the words go back.
            nudge = prompts.phrase("cut_off" if body["cut_off"] else "use_a_tool")
            messages += [*[AIMessage(body["text"])] * bool(body["text"]), HumanMessage(nudge)]
    return messages


def _replayed(reply: Body) -> BaseMessage:
    if "message" in reply:
        return messages_from_dict([reply["message"]])[0]
    calls = [{**call, "args": call["args"] if isinstance(call["args"], dict) else {}} for call in reply["calls"]]
    return AIMessage("", tool_calls=calls)  # from a stretch of the run that `external` played


def _content(body: Body) -> Any:
    pictures = [{"type": "image_url", "image_url": {"url": data_url(picture)}} for picture in body["pictures"]]
    return [*[{"type": "text", "text": body["text"]}] * bool(body["text"]), *pictures] if pictures else body["text"]


def _calls(reply: AIMessage) -> list[Call]:
    """Malformed calls too, since the API wants each one answered."""
    calls: list[Any] = [*reply.tool_calls, *reply.invalid_tool_calls]
    return [Call(id=str(call["id"]), name=str(call["name"]), args=call["args"]) for call in calls]


def _check_progress(history: History) -> None:
    turns = history.turns_since_action
    if turns >= MAX_TURNS_WITHOUT_ACTION:
        raise StopRunError("blocked", f"the model took {turns} turns without reaching an action")
    replies = [body for kind, body in history.conversation if kind == "reply"][-MAX_TURNS_WITHOUT_CALL:]
    if min(turns, len(replies)) >= MAX_TURNS_WITHOUT_CALL and not any(reply["calls"] for reply in replies):
        said = " ".join(replies[-1]["text"].split())[:120]
        raise StopRunError("blocked", f"the model called no tool in {len(replies)} replies; its last said {said!r}")
