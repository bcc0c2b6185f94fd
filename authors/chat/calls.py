"""Reads the calls in a reply, accepting any whose meaning is plain."""

import ast
import json
import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, ToolCall

from twin.authors.chat.messages import with_calls
from twin.journal.entries import Call

type Schema = dict[str, Any]

FENCE = re.compile(r"^```[\w ]*\r?\n(.*?)^```[ \t\r]*$", re.DOTALL | re.MULTILINE)
TAGGED_CALL = re.compile(r"<tool_call>((?:(?!<tool_call>).)*?</tool_call>)", re.DOTALL)
QWEN_NAME = re.compile(r"\s*<function=(\w+)>")
QWEN_ARGUMENT = re.compile(r"<parameter=(\w+)>\n?((?:(?!<parameter=).)*?)\n?</parameter>", re.DOTALL)
GLM_NAME = re.compile(r"\s*(\w+)\s*(?:<arg_key>|</tool_call>)")
GLM_ARGUMENT = re.compile(r"<arg_key>(\w+)</arg_key>\s*<arg_value>((?:(?!<arg_key>).)*?)</arg_value>", re.DOTALL)
JSON_TYPES = {"string": str, "integer": int, "number": (int, float), "boolean": bool, "array": list, "object": dict}


def read_calls(reply: AIMessage, tools: Sequence[Schema], cut_off: bool) -> tuple[AIMessage, list[Call]]:
    """The reply as it is safe to send back, and its calls. Arguments that are no JSON object stay as text."""
    schemas = {tool["name"]: tool["parameters"] for tool in tools}
    # LangChain completes a streamed call that was cut off, which would pass half a twin for a whole one.
    streamed = isinstance(reply, AIMessageChunk) and reply.tool_call_chunks
    sent: list[Any] = streamed or [*reply.tool_calls, *reply.invalid_tool_calls]
    fields = well_formed(reply.model_dump(exclude={"type", "tool_call_chunks", "chunk_position"}))
    message = AIMessage(**fields)
    if not sent and not cut_off and (sent := _calls_in_text(message.text, schemas)):
        message.content = _without_text(message.content)
    calls: list[Call] = []
    for call in sent:
        name, call_id = well_formed(call["name"] or "unnamed"), well_formed(call.get("id"))
        if not call_id or any(call_id == earlier["id"] for earlier in calls):
            call_id = uuid.uuid4().hex[:9]  # Mistral takes no other length
        args = call["args"] or ("" if cut_off else {})
        calls.append(Call(id=call_id, name=name, args=well_formed(_arguments(args, schemas.get(name, {})))))
    sound = [
        ToolCall(id=call["id"], name=call["name"], args=call["args"] if isinstance(call["args"], dict) else {})
        for call in calls
    ]
    return with_calls(message, sound), calls


def well_formed(value: Any) -> Any:
    """Replaces lone surrogates, which JSON can carry but no request or database can."""
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, dict):
        return {well_formed(key): well_formed(item) for key, item in value.items()}
    return [well_formed(item) for item in value] if isinstance(value, list) else value


def repair(value: Any, schema: Schema) -> Any:
    """The value as the schema wants it. One with no such reading is left as it is, for the tool to refuse."""
    if isinstance(value, dict) and "properties" in schema:
        return {name: repair(item, schema["properties"].get(name, {})) for name, item in value.items()}
    if value is None or _fits(value, schema):
        return value
    return next((reading for reading in _readings(value, schema) if _fits(reading, schema)), value)


def _readings(value: Any, schema: Schema) -> Iterator[Any]:
    if isinstance(value, str) and (parsed := _parsed(value)) != value:
        yield repair(parsed, schema)
        return
    if isinstance(value, float) and value.is_integer():
        yield int(value)
    for option in schema.get("anyOf", ()):
        yield repair(value, option)
    if schema.get("type") == "array":
        yield [repair(item, schema.get("items", {})) for item in (value if isinstance(value, list) else [value])]


def _fits(value: Any, schema: Schema) -> bool:
    """Judges types only. Ranges and lengths are the tool's to refuse."""
    if "anyOf" in schema:
        return any(_fits(value, option) for option in schema["anyOf"])
    kind = schema.get("type")
    if kind == "null" or value is None:
        return value is None
    if not isinstance(kind, str):
        return True
    if not isinstance(value, JSON_TYPES[kind]) or isinstance(value, bool) != (kind == "boolean"):  # type: ignore[arg-type]
        return False
    return kind != "array" or all(_fits(item, schema.get("items", {})) for item in value)


def _parsed(text: str) -> Any:
    """The value that the text spells in JSON or as a Python literal, or else the text."""
    with suppress(ValueError, RecursionError):
        return json.loads(text, strict=False, parse_constant=str)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return json.loads(json.dumps(ast.literal_eval(text.strip()), allow_nan=False))
    return text


def _arguments(args: Any, schema: Schema) -> Any:
    value = args
    for _ in range(2):  # some servers encode them twice
        if isinstance(value, str):
            value = _parsed(value)
    return repair(value, schema) if isinstance(value, dict) else args


def _calls_in_text(text: str, schemas: dict[str, Schema]) -> list[Schema]:
    """What a server with the wrong tool parser passes on as text, and a twin given in a code fence."""
    text = text.rpartition("</think>")[2].strip()
    fenced = FENCE.findall(text)
    written = TAGGED_CALL.findall(text) or (fenced if len(fenced) == 1 else [text.removeprefix("[TOOL_CALLS]")])
    calls = [call for part in written for call in _written_calls(part)]
    if calls and all(isinstance(call["name"], str) and call["name"] in schemas for call in calls):
        return calls
    takes_twin = "source" in schemas.get("edit", {}).get("properties", {})
    if takes_twin and len(fenced) == 1 and re.search(r"^def step\(", fenced[0], re.MULTILINE):
        return [{"name": "edit", "args": {"source": fenced[0]}}]
    return []


def _written_calls(text: str) -> list[Schema]:
    for name, argument in (QWEN_NAME, QWEN_ARGUMENT), (GLM_NAME, GLM_ARGUMENT):
        if named := name.match(text):
            return [{"name": named[1], "args": dict(argument.findall(text))}]
    value = _parsed(text.removesuffix("</tool_call>"))
    return [
        {"name": item.get("name"), "args": item.get("arguments", item.get("parameters"))}
        for item in (value if isinstance(value, list) else [value])
        if isinstance(item, dict)
    ]


def _without_text(content: str | list[Any]) -> str | list[Any]:
    """Keeps the reasoning. The call goes back as a call, and need not go twice."""
    if isinstance(content, str):
        return "".join(content.rpartition("</think>")[:2])
    return [block for block in content if isinstance(block, dict) and block.get("type") != "text"]
