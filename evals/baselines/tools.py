"""The baselines' tools. `act` only records what to send, so that a crash never repeats an action."""

from pydantic import Field, StrictInt

from twin.authors.desk import Desk
from twin.authors.role import Report, Tool
from twin.errors import BadInputError
from twin.frames import Action
from twin.journal.entries import Aim, Reply, ToolResult, from_json
from twin.log import refusal
from twin.prompts import phrase
from twin.version import Twin

MAX_SAVED = 30_000  # characters; a recap has to hold them


class ActOnce(Tool):
    name = "act"
    action: StrictInt | list[StrictInt]

    def run(self, desk: Desk) -> Report:
        return _ask_for(desk, [Action.of(self.action)], [])


class Act(Tool):
    name = "act"
    actions: list[StrictInt | list[StrictInt]] = Field(min_length=1, max_length=500)
    show: list[str] = Field([], max_length=8)

    def run(self, desk: Desk) -> Report:
        return _ask_for(desk, [Action.of(action) for action in self.actions], self.show)


class RunCode(Tool):
    name = "python"
    code: str = Field(max_length=100_000)

    def run(self, desk: Desk) -> Report:
        return Report(_run(desk, self.code) or phrase("no_output"))


class Save(Tool):
    """The journal holds every call, so saved code needs no store of its own."""

    name = "save"
    source: str = Field(max_length=MAX_SAVED)

    def run(self, desk: Desk) -> Report:
        return Report(phrase("saved"))


def evaluate(desk: Desk, expression: str) -> str:
    return _run(desk, f"print({expression.strip()}\n)")


def _run(desk: Desk, code: str) -> str:
    return desk.lab.scratch(Twin(""), desk.log, f"{saved_code(desk)}\n{code}".lstrip("\n"))


def saved_code(desk: Desk) -> str:
    saved, offered = "", {}
    for row in desk.history.journal.read():
        entry = from_json(row.kind, row.body) if row.kind in ("reply", "result") else None
        if isinstance(entry, Reply):
            offered = {call["id"]: call["args"] for call in entry.calls if call["name"] == Save.name}
        elif isinstance(entry, ToolResult) and entry.id in offered and entry.text == phrase("saved"):
            saved = offered[entry.id]["source"]
    return saved


def _ask_for(desk: Desk, actions: list[Action], show: list[str]) -> Report:
    if not desk.history.agenda.authors_turn:
        raise BadInputError(phrase("one_act"))
    if reason := refusal(actions[0], desk.log):
        raise BadInputError(phrase(reason, action=actions[0], available=list(desk.log[-1].available)))
    desk.history.record(Aim("goal", actions=actions, outlasts_surprise=True, show=show))
    return Report(phrase("accepted"))
