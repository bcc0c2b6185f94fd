"""The `external` author: a person or a coding agent, given the briefs and tools that a model would get."""

from typing import Any

from twin import prompts
from twin.authors.briefs import ensure_brief
from twin.authors.conversation import Call, context_tokens, estimate_tokens, unanswered
from twin.authors.pictures import data_url
from twin.authors.reports import Report
from twin.authors.tools import answer_calls, specifications
from twin.authors.workbench import Workbench
from twin.journal.history import Body, History


class ExternalAuthor:
    def turn(self, bench: Workbench) -> None:
        """Interrupts the graph. Resume it with `{"tool": name, "args": {...}}`."""
        from langgraph.types import interrupt

        if unanswered(bench.history):
            return answer_calls(bench)
        ensure_brief(bench)
        news = unread(bench.history)
        question: dict[str, Any] = {"brief": news.text, "pictures": [data_url(picture) for picture in news.pictures]}
        if not bench.history.turns:
            question |= {"manual": prompts.render("manual"), "tools": specifications()}
        answer = interrupt(question)
        answer = answer if isinstance(answer, dict) else {}
        call_tool(bench, str(answer.get("tool")), answer.get("args", {}))


def call_tool(bench: Workbench, name: str, args: Any) -> None:
    """One turn. Its tokens are estimated from the request that `model` would have sent, without reasoning."""
    history = bench.history
    answer_calls(bench)
    reply = {"text": "", "calls": [Call(id=f"call_{history.turns}", name=name, args=args)]}
    usage = {"input": context_tokens(history), "output": estimate_tokens(reply), "estimated": 1}
    history.record("reply", **reply, wall=bench.wall, usage=usage)
    answer_calls(bench)


def unread(history: History, whole_wall: bool = False) -> Report:
    """What has come since the author's last call; or with `whole_wall`, from the latest brief on."""
    bodies: list[Body] = []
    for kind, body in reversed(history.conversation):
        if kind != "reply":
            bodies.insert(0, body)
        if kind == ("brief" if whole_wall else "reply"):
            break
    return Report("\n\n".join(body["text"] for body in bodies), [p for body in bodies for p in body["pictures"]])
