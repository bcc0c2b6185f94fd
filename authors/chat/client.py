"""The chat model behind the `model` author: its client, its failures and its cost."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from genai_prices import Usage, calc_price
from langchain_core.exceptions import ContextOverflowError as LangChainOverflowError
from langchain_core.exceptions import ModelRefusalError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage

from twin.errors import StopRunError

EFFORTS = ("low", "medium", "high", "xhigh")
EXTRAS = {"anthropic": "anthropic", "google_genai": "google"}  # provider prefix -> the extra that installs it
UNPRICED_TOKENS = 10_000_000
MAX_REPLY_TOKENS = 48_000
RETRIES = 5
OVERFLOW = re.compile(r"context_length_exceeded|exceed_context_size|context (size|length|window)", re.IGNORECASE)


class ContextOverflowError(StopRunError):
    """The request does not fit the model's context."""


@dataclass(frozen=True)
class Chat:
    model: str
    api: Literal["responses", "chat"]
    effort: str
    base_url: str | None
    request_seconds: float
    max_cost: float
    max_tokens: int | None

    @property
    def provider(self) -> str | None:
        """None for OpenAI and servers like it, whose model names may hold colons of their own."""
        prefix = self.model.partition(":")[0]
        return prefix if prefix in EXTRAS else None

    @property
    def pictures_in_results(self) -> bool:
        return self.api == "responses" and not self.provider

    def ask(self, messages: Sequence[BaseMessage], tools: list[Any], cache_key: str, harder: bool) -> AIMessage:
        try:
            reply: AIMessage = self._client.bind_tools(tools).invoke(messages, **self._options(cache_key, harder))
        except ModelRefusalError as refusal:
            return AIMessage(str(refusal))
        except StopRunError:
            raise
        except Exception as error:  # each provider has exceptions of its own, and has already retried
            if isinstance(error, LangChainOverflowError) or OVERFLOW.search(f"{getattr(error, 'code', '')} {error}"):
                raise ContextOverflowError("blocked", f"a brief does not fit the context of {self.model}") from None
            raise StopRunError("error", f"the request to {self.model} failed: {_one_safe_line(error)}") from None
        return reply

    def usage(self, reply: AIMessage, fallback: tuple[int, int]) -> dict[str, float]:
        """`fallback` estimates input and output, so that a server that reports no usage still meets the caps."""
        reported: Any = reply.usage_metadata or {}
        given, made = reported.get("input_token_details", {}), reported.get("output_token_details", {})
        usage = {
            "input": reported.get("input_tokens") or fallback[0],
            "cached": _detail(given, "cache_read"),
            "output": reported.get("output_tokens") or fallback[1],
            "reasoning": _detail(made, "reasoning"),
            "estimated": int(not reported.get("input_tokens")),
        }
        dollars = self._price(usage["input"], usage["cached"], _detail(given, "cache_creation"), usage["output"])
        return usage if dollars is None else {**usage, "dollars": dollars}

    def check_budget(self, spent: Counter[str]) -> None:
        if spent["dollars"] >= self.max_cost:
            raise StopRunError("budget", f"spent ${spent['dollars']:.2f} of ${self.max_cost:.2f}: raise --max-cost")
        cap = self.max_tokens or (UNPRICED_TOKENS if self._price(1, 0, 0, 1) is None else None)
        if cap and (tokens := spent["input"] + spent["output"]) >= cap:
            raise StopRunError("budget", f"used {tokens:,} of {cap:,} tokens: raise --max-tokens")

    def _price(self, given: int, cached: int, written: int, made: int) -> float | None:
        usage = Usage(input_tokens=given, cache_read_tokens=cached, cache_write_tokens=written, output_tokens=made)
        try:
            return float(calc_price(usage, self.model.partition(":")[2] if self.provider else self.model).total_price)
        except (LookupError, ValueError):
            return None

    def _options(self, cache_key: str, harder: bool) -> dict[str, Any]:
        if self.provider:
            return {}
        effort = self.effort
        if harder and effort in EFFORTS[:-1]:
            effort = EFFORTS[EFFORTS.index(effort) + 1]
        if self.api == "chat":
            return {} if effort == "none" else {"reasoning_effort": effort}
        return {"prompt_cache_key": cache_key} | ({} if effort == "none" else {"reasoning": {"effort": effort}})

    @cached_property
    def _client(self) -> BaseChatModel:
        limits: dict[str, Any] = {"timeout": self.request_seconds, "max_retries": RETRIES, "disable_streaming": True}
        if self.provider:
            from langchain.chat_models import init_chat_model

            try:
                client: BaseChatModel = init_chat_model(self.model, **limits)
            except ImportError:
                raise StopRunError("error", f"{self.model} needs Twin's `{EXTRAS[self.provider]}` extra") from None
            return client

        from langchain_openai import ChatOpenAI

        base_url = self.base_url or os.environ.get("OPENAI_BASE_URL") or None
        key: Any = os.environ.get("OPENAI_API_KEY") or (base_url and "unused")  # local servers need none
        if not key:
            raise StopRunError("error", "the model author needs OPENAI_API_KEY, or --base-url for a local server")
        if self.api == "responses":  # nothing is stored by the server, so reasoning travels with each request
            limits |= {"store": False, "include": ["reasoning.encrypted_content"], "max_tokens": MAX_REPLY_TOKENS}
        return ChatOpenAI(
            model=self.model, base_url=base_url, api_key=key, use_responses_api=self.api != "chat", **limits
        )


def was_cut_off(reply: AIMessage) -> bool:
    metadata = reply.response_metadata
    reason = metadata.get("finish_reason") or metadata.get("stop_reason")
    return metadata.get("status") == "incomplete" or reason in ("length", "max_tokens", "MAX_TOKENS")


def _detail(details: dict[str, int], name: str) -> int:
    """Service tiers prefix the names."""
    return sum(count or 0 for key, count in details.items() if key.endswith(name))


def _one_safe_line(error: Exception) -> str:
    """Servers quote the key that they reject."""
    status = getattr(error, "status_code", None)
    if status in (401, 403):
        return f"the key was rejected (HTTP {status})"
    text = " ".join(str(error).split())
    for name, value in os.environ.items():
        if name.endswith("_API_KEY") and len(value) > 7:
            text = text.replace(value, "[key]")
    return text[:300] or type(error).__name__
