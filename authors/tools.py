"""The five tools, the same for every author. None of them touches the game."""

import re
from dataclasses import replace
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, StrictInt, ValidationError

from twin import prompts
from twin.authors import looking
from twin.authors.conversation import unanswered
from twin.authors.reports import Report, description, route_report, verdict_report
from twin.authors.routes import Route, route_to, route_to_goal, runnable
from twin.authors.views import WHOLE, Box
from twin.authors.workbench import Workbench
from twin.errors import BadInputError
from twin.frames import RESET, SIZE, Action
from twin.journal.history import TWINS_GOAL, Aim
from twin.prompts import phrase

MAX_RESULT = 24_000
BLOCK = re.compile(r"^<{5,}[^\n]*\n(.*?)\n?^={5,} *\n(.*?)\n?^>{5,}[^\n]*$", re.DOTALL | re.MULTILINE)


class Tool(BaseModel):
    model_config = ConfigDict(extra="forbid")
    name: ClassVar[str]

    def run(self, bench: Workbench) -> Report:
        raise NotImplementedError


class Play(Tool):
    name = "play"
    probe: list[StrictInt | list[StrictInt]] = Field([], max_length=500)
    until: str = Field("", max_length=4000)
    hold: bool = False
    onward: bool | None = None

    def run(self, bench: Workbench) -> Report:
        actions = self._probe(bench)
        if not (verdict := bench.verdict()).clean:
            raise BadInputError(phrase("dirty", at=verdict.first_mismatch))
        lost = bench.log[-1].phase == "game_over"
        if actions:
            route = runnable(bench, Route("probe", [RESET] * (lost and actions[0] != RESET) + actions))
        elif lost:
            route = Route("reset", [RESET])
        else:
            route = route_to(bench, self.until) if self.until else route_to_goal(bench)
        probing = bool(actions or self.until)
        possible = bool(route.actions and not route.fault) or route.obstacle in ("no_goal", "unguided")
        playing = possible and (probing or not self.hold)
        report = route_report(bench, route, playing)
        report.text += "" if playing else f"\n{description(bench)}".rstrip()
        if playing:
            why = self.until or ("the author's probe" if probing else TWINS_GOAL)
            aim = Aim("probe" if probing else "goal", why, actions, self.until or None, onward=self.onward)
            bench.aim(replace(aim, hold=self.hold and probing, outlasts_surprise=probing))
        return report

    def _probe(self, bench: Workbench) -> list[Action]:
        if self.probe and self.until:
            raise BadInputError(phrase("one_probe"))
        actions = [Action.of(action) for action in self.probe]
        for before, action in zip([None, *actions], actions, strict=False):
            if action.id not in (0, *bench.log[-1].available) or before == action == RESET:
                raise BadInputError(phrase("unavailable", action=action, available=list(bench.log[-1].available)))
        return actions


class Edit(Play):
    name = "edit"
    source: str = ""
    patch: str = ""
    undo: bool = False

    def run(self, bench: Workbench) -> Report:
        if bool(self.source) + bool(self.patch) + self.undo != 1:
            raise BadInputError(phrase("one_edit"))
        self._probe(bench)
        source = self.source or (_patched(bench.twin.source, self.patch) if self.patch else _previous_source(bench))
        before = bench.verdict()
        reached = before.entries if before.clean else before.mismatches[0]
        verdict = bench.rewrite(source, "undo" if self.undo else _situation(bench))
        if verdict.clean:
            return super().run(bench)
        worse_than = reached if verdict.mismatches[0] < reached else None
        return verdict_report(bench, worse_than, frame_shown=len(bench.log) - 1)


class Look(Tool):
    name = "look"
    views: list[str] = Field(min_length=1, max_length=len(looking.VIEWS))
    at: int | None = None
    region: list[int] | None = Field(None, min_length=4, max_length=4)

    def run(self, bench: Workbench) -> Report:
        last, box = len(bench.log) - 1, Box(*self.region) if self.region else WHOLE
        if not (0 <= box.top <= box.bottom < SIZE and 0 <= box.left <= box.right < SIZE):
            raise BadInputError(phrase("bad_region"))
        if self.at is not None and not 0 <= self.at <= last:
            raise BadInputError(phrase("no_entry", last=last, at=self.at))
        parts = []
        for view in self.views:
            if view not in looking.VIEWS:
                raise BadInputError(phrase("unknown_view", name=view, names=", ".join(looking.VIEWS)))
            wrong = bench.verdict().first_mismatch if view == "mismatch" else None
            parts.append(looking.VIEWS[view](bench, next(at for at in (self.at, wrong, last) if at is not None), box))
        return Report(
            "\n\n".join(part.text for part in parts).strip("\n"), [p for part in parts for p in part.pictures]
        )


class Python(Tool):
    name = "python"
    code: str = Field(max_length=100_000)

    def run(self, bench: Workbench) -> Report:
        return Report(bench.lab.scratch(bench.twin, bench.log, self.code) or phrase("no_output"))


class Notes(Tool):
    name = "notes"
    text: str = Field(max_length=4000)

    def run(self, bench: Workbench) -> Report:
        bench.history.record("notes", text=self.text)
        return Report(phrase("noted"))


type Tools = dict[str, type[Tool]]

TOOLS: Tools = {tool.name: tool for tool in (Edit, Play, Look, Python, Notes)}


def specifications(tools: Tools = TOOLS, table: str = "tools") -> list[dict[str, Any]]:
    """Each tool's name, description and JSON schema."""
    words, specs = prompts.table(table), []
    for name, tool in tools.items():
        schema = tool.model_json_schema()
        del schema["title"]
        for field, rules in schema["properties"].items():
            del rules["title"]
            rules["description"] = words[name].get(field) or words["play"][field]
        specs.append({"name": name, "description": words[name]["about"], "parameters": schema})
    return specs


def answer_calls(bench: Workbench, tools: Tools = TOOLS) -> None:
    """Runs the calls of the latest reply, recording each result."""
    for call in unanswered(bench.history):
        with bench.history.atomic():  # or a crash could leave a call done but unanswered, to be done again
            report = _run(bench, call["name"], call["args"], tools)
            text = report.text[:MAX_RESULT] + phrase("cut", limit=MAX_RESULT) * (len(report.text) > MAX_RESULT)
            bench.history.record("result", id=call["id"], text=text, pictures=report.pictures)


def parse_call(name: str, args: Any, tools: Tools = TOOLS) -> Tool:
    if name not in tools:
        raise BadInputError(phrase("unknown_tool", name=name, names=", ".join(tools)))
    if not isinstance(args, dict):
        raise BadInputError(phrase("not_json"))
    try:
        return tools[name].model_validate({key: value for key, value in args.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInputError(f"{problem['loc'][0]}: {problem['msg']}") from None


def _run(bench: Workbench, name: str, args: Any, tools: Tools) -> Report:
    try:
        return parse_call(name, args, tools).run(bench)
    except BadInputError as refusal:
        return Report(phrase("refused", reason=refusal))


def _patched(source: str, patch: str) -> str:
    patch = patch.replace("\r\n", "\n")
    blocks = BLOCK.findall(patch)
    if not blocks or len(blocks) != len(re.findall(r"^<{5,}", patch, re.MULTILINE)):
        raise BadInputError(phrase("no_blocks"))
    for number, (old, new) in enumerate(blocks, 1):
        if old and (count := source.count(old)) != 1:
            raise BadInputError(phrase("ambiguous_block", number=number, count=count, text=old))
        source = source.replace(old, new) if old else f"{source.rstrip()}\n{new}\n"
    return source


def _previous_source(bench: Workbench) -> str:
    """Each undo steps one edit further back."""
    sources: list[str] = []
    for version in bench.history.versions:
        if version.by != "facts":
            sources = sources[:-1] if version.why == "undo" else [*sources, version.source]
    if len(sources) < 2:
        raise BadInputError(phrase("nothing_to_undo"))
    return sources[-2]


def _situation(bench: Workbench) -> str:
    brief = bench.history.brief
    return str(brief["situation"]).replace("_", " ") if brief else "edit"
