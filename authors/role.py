"""A role is the job that a model or a person is given: a manual, and tools. Twin's author has one, as do baselines."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationError

from twin import prompts
from twin.authors.desk import Desk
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
    manual_name: str  # this and the next name files in prompts/
    tool_words: str
    tools: Sequence[type[Tool]]
    recap: Callable[[D], Report]  # what a reader needs who has lost the conversation's beginning

    def manual(self, desk: D) -> str:
        return prompts.render(self.manual_name)

    def specifications(self) -> list[dict[str, Any]]:
        """Each tool's name, description and JSON schema."""
        words, specifications = prompts.table(self.tool_words), []
        for tool in self.tools:
            schema, about = tool.model_json_schema(), words["shared"] | words[tool.name]
            fields = {name: {**rules, "description": about[name]} for name, rules in schema["properties"].items()}
            for rules in fields.values():
                del rules["title"]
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
            with desk.history.atomic():  # or a crash could leave a call done but unanswered, to be done again
                try:
                    report = self.parse(call["name"], call["args"]).run(desk)
                except BadInputError as refusal:
                    report = Report(phrase("refused", reason=refusal))
                if len(report.text) > MAX_RESULT:
                    report.text = report.text[:MAX_RESULT] + phrase("cut", limit=MAX_RESULT)
                desk.history.record(ToolResult(call["id"], report.text, report.pictures))
