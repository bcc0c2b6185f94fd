"""`ChatOpenAI` for servers that copy OpenAI's API. It sends back the reasoning that `ChatOpenAI` drops."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from langchain_core.exceptions import IncompleteStreamError
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI
from langchain_openai.chat_models.base import _construct_lc_result_from_responses_api
from openai.types.responses import Response

REASONING_FIELDS = ("reasoning_content", "reasoning")  # servers differ in the name


class CompatibleChat(ChatOpenAI):
    limit_field: str = "max_tokens"  # `ChatOpenAI` sends `max_completion_tokens`, which many servers ignore

    def _get_request_payload(self, input_: LanguageModelInput, **kwargs: Any) -> dict[str, Any]:
        payload = super()._get_request_payload(input_, **kwargs)
        messages = self._convert_input(input_).to_messages()
        if self.use_responses_api:
            for item in payload["input"]:
                for part in item.get("content") or item.get("output") or ():
                    if isinstance(part, dict) and part.get("type") == "input_image":
                        part.setdefault("detail", "auto")  # vLLM requires it
            payload["input"] = _with_open_reasoning(payload["input"], messages)
            return payload
        if "max_completion_tokens" in payload:
            payload[self.limit_field] = payload.pop("max_completion_tokens")
        for message, sent in zip(messages, payload["messages"], strict=True):
            if isinstance(message, AIMessage):
                _restore_reasoning(message, sent)
        if any("reasoning_content" in sent for sent in payload["messages"]):
            for sent in payload["messages"]:
                if sent["role"] == "assistant":
                    sent.setdefault("reasoning_content", "")  # DeepSeek wants it on another author's calls too
        return payload

    def _stream(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> Iterator[ChatGenerationChunk]:
        kwargs.pop("run_manager", None)
        if not self.use_responses_api:
            return self._stream_completion(messages, **kwargs)
        if self.openai_api_base and not self._uses_gateway:
            return self._stream_response(messages, **kwargs)
        return super()._stream(messages, **kwargs)

    def _stream_response(self, messages: list[BaseMessage], **kwargs: Any) -> Iterator[ChatGenerationChunk]:
        """On Responses, `ChatOpenAI` skips the events that hold an open model's reasoning, which is not encrypted."""
        items, wholes = [], []

        def noted(event: Any) -> Any:
            item = event.item if event.type == "response.output_item.done" else None
            if item and item.type == "reasoning" and item.content and not item.encrypted_content:
                items.append(item.model_dump(mode="json", exclude_none=True, warnings=False))
            return event

        @contextmanager
        def create(**payload: Any) -> Iterator[Iterator[Any]]:
            with self.root_client.responses.create(**payload) as events:
                if _is_whole(events):
                    wholes.append(Response.construct(**json.loads(events.response.read())))
                yield map(noted, events)

        listening = self.model_copy(update={"root_client": SimpleNamespace(responses=SimpleNamespace(create=create))})
        yield from listening._stream_responses(messages, **kwargs)
        for whole in wholes:
            reply = _construct_lc_result_from_responses_api(whole).generations[0].message
            yield ChatGenerationChunk(message=AIMessageChunk(**reply.model_dump(exclude={"type"})))
        if items:
            yield ChatGenerationChunk(message=AIMessageChunk(content=[], additional_kwargs={"open_reasoning": items}))

    def _stream_completion(self, messages: list[BaseMessage], **kwargs: Any) -> Iterator[ChatGenerationChunk]:
        payload = self._get_request_payload(messages, **kwargs) | {"stream": True}
        if self.stream_usage:
            payload["stream_options"] = {"include_usage": True}
        reader = _Reader()
        with self.client.create(**payload) as stream:
            if _is_whole(stream):
                events: Any = [json.loads(stream.response.read())]
            else:
                events = (event.model_dump(warnings=False) for event in stream)
            for event in events:
                if chunk := self._convert_chunk_to_generation_chunk(reader.tidy(event), AIMessageChunk, None):
                    if reader.thought:
                        chunk.message.additional_kwargs["reasoning_content"] = reader.thought
                    yield chunk
        if not (reader.finished or reader.usage):
            raise IncompleteStreamError("the reply broke off")
        if last := self._convert_chunk_to_generation_chunk({"usage": reader.usage}, AIMessageChunk, None):
            last.message.additional_kwargs = reader.to_send_back()
            if "cost" in reader.usage:
                last.message.response_metadata["cost"] = reader.usage["cost"]
            yield last


class _Reader:
    """Puts each event in OpenAI's own form, and holds back what cannot be summed over events."""

    def __init__(self) -> None:
        self.usage: dict[str, Any] = {}  # some servers repeat it, as a running total
        self.finished = False
        self.thought = ""  # in the latest event
        self._field = ""
        self._details: list[dict[str, Any]] = []
        self._signatures: dict[int, Any] = {}
        self._calls: list[tuple[Any, Any]] = []  # each call's index and id, as the server gave them

    def tidy(self, event: dict[str, Any]) -> dict[str, Any]:
        choice = (event.get("choices") or [{}])[0]
        if error := event.get("error") or choice.get("error"):  # inside an HTTP 200
            raise ValueError(json.dumps(error))
        self.usage = event.get("usage") or self.usage
        if hits := self.usage.get("prompt_cache_hit_tokens"):  # DeepSeek's name
            self.usage["prompt_tokens_details"] = {"cached_tokens": hits}
        finish = None if self.finished else choice.get("finish_reason")  # LangChain would join repeats
        self.finished |= bool(finish)
        delta = choice.get("delta") or choice.get("message") or {}
        self.thought = ""
        if field := next((name for name in REASONING_FIELDS if delta.get(name)), None):
            self._field, self.thought = field, str(delta[field])
        self._details += delta.get("reasoning_details") or ()
        tidied = {
            "role": "assistant",
            "content": delta.get("content") or delta.get("refusal"),
            "tool_calls": [self._call(call) for call in delta.get("tool_calls") or ()],
        }
        return event | {"usage": None, "choices": [{"delta": tidied, "finish_reason": finish}]}

    def to_send_back(self) -> dict[str, Any]:
        kept = {
            "reasoning_field": self._field,
            "reasoning_details": self._details,
            "call_signatures": {str(place): signature for place, signature in self._signatures.items()},
        }
        return {name: value for name, value in kept.items() if value}

    def _call(self, call: dict[str, Any]) -> dict[str, Any]:
        """Some servers number every call 0, or none, and some repeat the id and the name with each piece."""
        index, call_id, function = call.get("index"), call.get("id"), call.get("function") or {}
        known = [at for at, (i, its_id) in enumerate(self._calls) if i == index and call_id in (None, "", its_id)]
        if index is None and function.get("name"):
            known = []
        if not known:
            self._calls.append((index, call_id))
        place = known[-1] if known else len(self._calls) - 1
        if signature := call.get("extra_content"):  # Gemini's thought signature
            self._signatures[place] = signature
        arguments = function.get("arguments")
        if not isinstance(arguments, str | None):
            arguments = json.dumps(arguments)
        name, call_id = (None, None) if known else (function.get("name"), call_id)
        return {"index": place, "id": call_id, "function": {"name": name, "arguments": arguments}}


def _is_whole(stream: Any) -> bool:
    """Whether a server that does not stream has sent its reply in one piece."""
    return "json" in stream.response.headers.get("content-type", "")


def _restore_reasoning(message: AIMessage, sent: dict[str, Any]) -> None:
    kept = message.additional_kwargs
    if isinstance(sent["content"], list):
        sent["content"] = message.text
    if "reasoning_field" in kept:
        sent[kept["reasoning_field"]] = kept["reasoning_content"]
    if "reasoning_details" in kept:
        sent["reasoning_details"] = kept["reasoning_details"]
    for place, call in enumerate(sent.get("tool_calls", ())):
        if signature := kept.get("call_signatures", {}).get(str(place)):
            call["extra_content"] = signature


def _with_open_reasoning(items: list[dict[str, Any]], messages: list[BaseMessage]) -> list[dict[str, Any]]:
    """Puts each reply's reasoning before its first call."""
    reasoning = {
        message.tool_calls[0]["id"]: message.additional_kwargs.get("open_reasoning", ())
        for message in messages
        if isinstance(message, AIMessage) and message.tool_calls
    }
    restored: list[dict[str, Any]] = []
    for item in items:
        if item.get("type") == "function_call":
            restored += reasoning.get(item["call_id"], ())
        restored.append(item)
    return restored
