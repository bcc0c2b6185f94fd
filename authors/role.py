"""A role is the job that a model or a person is given: a manual, and tools. Twin's author has one, as do baselines."""

import json
from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationError

from twin import prompts
from twin.authors.desk import Desk
from twin.authors.spans import span
from twin.errors import BadInputError
from twin.journal.entries import ToolResult
from twin.prompts import phrase

MAX_RESULT = 24_000


@dataclass
class Report:
    text: str
    pictures: list[str] = field(default_factory=list)


class Tool(BaseModel):
    """Its fields are its arguments. No tool touches the game."""

    model_config = ConfigDict(extra="forbid")
    name: ClassVar[str]

    def run(self, desk: Any) -> Report:
        raise NotImplementedError


@dataclass(frozen=True)
class Role[D: Desk]:
    manual_name: str  # a template in prompts/
    tool_words: Sequence[str]  # tables there, of which a later one overrides an earlier
    tools: Sequence[type[Tool]]
    recap: Callable[[D], Report]  # what a reader needs who has lost the conversation's beginning

    def manual(self, desk: D) -> str:
        return prompts.render(
            self.manual_name, game=desk.history.opening.manual, facts=desk.settings.facts, skins=desk.settings.has_skins
        )

    def specifications(self) -> list[dict[str, Any]]:
        """Each tool's name, description and JSON schema."""
        tables, specifications = [prompts.table(name) for name in self.tool_words], []
        for tool in self.tools:
            schema = tool.model_json_schema()
            about = ChainMap(*(table.get(part, {}) for table in tables[::-1] for part in (tool.name, "shared")))
            fields = {name: _described(rules, about[name]) for name, rules in schema["properties"].items()}
            parameters = {"type": "object", "properties": fields, "required": schema.get("required", [])}
            specifications.append({"name": tool.name, "description": about["about"], "parameters": parameters})
        return specifications

    def preface(self, desk: D) -> str:
        """The part of every request that never changes."""
        return self.manual(desk) + json.dumps(self.specifications())

    def parse(self, name: str, args: Any) -> Tool:
        tools = {tool.name: tool for tool in self.tools}
        if name not in tools:
            raise BadInputError(phrase("unknown_tool", name=name, names=", ".join(tools)))
        if not isinstance(args, dict):
            raise BadInputError(phrase("not_json"))
        try:
            return tools[name].model_validate({key: value for key, value in args.items() if value is not None})
        except ValidationError as error:
            problem = error.errors()[0]
            raise BadInputError(f"{problem['loc'][0]}: {problem['msg']}") from None

    def answer_calls(self, desk: D) -> None:
        """Runs the calls of the latest reply, recording each result."""
        for call in desk.history.conversation.unanswered:
            # Atomic, or a crash could leave a call done but unanswered, to be done again.
            with span(call["name"], "tool", args=call["args"]) as traced, desk.history.atomic():
                try:
                    report = self.parse(call["name"], call["args"]).run(desk)
                except BadInputError as refusal:
                    report = Report(phrase("refused", reason=refusal))
                if len(report.text) > MAX_RESULT:
                    report.text = report.text[:MAX_RESULT] + phrase("cut", limit=MAX_RESULT)
                desk.history.record(ToolResult(call["id"], report.text, report.pictures))
                traced["text"] = report.text


def _described(rules: dict[str, Any], description: str) -> dict[str, Any]:
    """Only the type goes to the model, since every request pays for the schema. The limits are checked on arrival."""
    options = [option for option in rules.get("anyOf", [rules]) if option.get("type") != "null"]
    kept = [{key: option[key] for key in ("type", "items") if key in option} for option in options]
    return {**(kept[0] if len(kept) == 1 else {"anyOf": kept}), "description": description}
