"""The baselines' tools. `act` only records what to send, so that a crash never repeats an action."""

from pydantic import Field, StrictInt

from twin import prompts
from twin.authors.reports import Report
from twin.authors.routes import check_sendable
from twin.authors.tools import Look, Python, Tool
from twin.authors.workbench import Workbench
from twin.errors import BadInputError
from twin.frames import Action
from twin.journal.history import Aim, History
from twin.sandbox.base import Sandbox
from twin.version import Twin

LOG_VIEWS = ("picture", "rows", "objects", "tiles", "change", "animation", "win", "log")
MAX_SAVED = 30_000  # characters; a rebuilt context has to hold them


class Desk(Workbench):
    """A workbench whose twin is never used. In its place is whatever code the model has saved."""

    def __init__(self, history: History, sandbox: Sandbox, vision: bool) -> None:
        super().__init__(history, sandbox, "model", 0, vision)
        self.saved = _last_saved(history)

    @property
    def wall(self) -> str:
        return "play"


class ActOnce(Tool):
    name = "act"
    action: StrictInt | list[StrictInt]

    def run(self, bench: Workbench) -> Report:
        return _ask_for(bench, [Action.of(self.action)])


class Act(Tool):
    name = "act"
    actions: list[StrictInt | list[StrictInt]] = Field(min_length=1, max_length=500)

    def run(self, bench: Workbench) -> Report:
        return _ask_for(bench, [Action.of(action) for action in self.actions])


class LookAtLog(Look):
    def run(self, bench: Workbench) -> Report:
        for view in self.views:
            if view not in LOG_VIEWS:
                raise BadInputError(prompts.phrase("unknown_view", name=view, names=", ".join(LOG_VIEWS)))
        return super().run(bench)


class RunCode(Python):
    def run(self, bench: Workbench) -> Report:
        assert isinstance(bench, Desk)
        code = f"{bench.saved}\n{self.code}" if bench.saved else self.code
        return Report(bench.lab.scratch(Twin(""), bench.log, code) or prompts.phrase("no_output"))


class Save(Tool):
    name = "save"
    source: str = Field(max_length=MAX_SAVED)

    def run(self, bench: Workbench) -> Report:
        assert isinstance(bench, Desk)
        bench.saved = self.source
        return Report(_reply("saved"))


def _ask_for(bench: Workbench, actions: list[Action]) -> Report:
    if not bench.history.authors_turn:
        raise BadInputError(_reply("one_act"))
    check_sendable(actions[0], bench.log)
    bench.aim(Aim("goal", actions=actions, outlasts_surprise=True))
    return Report(_reply("acting"))


def _last_saved(history: History) -> str:
    """The journal holds every call, so saved code needs no store of its own."""
    saved, calls, refused = "", {}, prompts.phrase("refused", reason="")
    for entry in history.journal.read():
        if entry.kind == "reply":
            calls = {call["id"]: call["args"] for call in entry.body["calls"] if call["name"] == Save.name}
        elif (
            entry.kind == "result" and (result := entry.body)["id"] in calls and not result["text"].startswith(refused)
        ):
            saved = calls[result["id"]]["source"]
    return saved


def _reply(name: str) -> str:
    return str(prompts.table("baselines/tools")["replies"][name])
