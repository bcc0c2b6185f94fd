"""One reply from a chat model: within the budget, with every request counted, whatever the provider's habits."""

import logging
import random
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from langchain_core.exceptions import ModelRefusalError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage

from twin.authors.caps import check_budget
from twin.authors.chat.calls import read_calls
from twin.authors.chat.cost import Tariff, Usage, estimate_tokens
from twin.authors.chat.failures import Failure
from twin.authors.chat.messages import count_pictures, replayable, with_newest_pictures, with_pictures_after_results
from twin.authors.chat.providers import EFFORTS, Request, provider_for
from twin.authors.chat.settings import ChatSettings
from twin.authors.chat.streaming import joined, stream
from twin.errors import StopRunError
from twin.journal.entries import Call

CONTEXT_TOKENS = 128_000
REPLY_TOKENS = 48_000
RETRIES = 5
MAX_WAIT_SECONDS = 120
SMALL_WINDOWS = (2048, 4096)  # the defaults of servers that cut a prompt to fit, and do not say so

logger = logging.getLogger("twin")


class ContextOverflowError(StopRunError):
    """The request does not fit the model's context. `Chat.context_tokens` may have shrunk."""


class Ledger(Protocol):
    def spent(self) -> Mapping[str, float]:
        """`input`, `output` and `dollars` so far."""

    def reserve(self, usage: Usage) -> None:
        """The most that the request about to be sent can use. It stands if nothing replaces it, as after a kill."""

    def settle(self, usage: Usage) -> None:
        """Replaces the reserve of a request that failed. For one that did not, the caller does so with its answer."""


@dataclass(frozen=True)
class Completion:
    message: AIMessage  # safe to send back
    calls: list[Call]
    usage: Usage
    cut_off: bool


class _FailedError(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Chat:
    def __init__(self, settings: ChatSettings, model: BaseChatModel | None = None) -> None:
        """`model` is a user's own LangChain model, in place of the one that the settings name."""
        self.settings = settings
        self.provider = provider_for(settings, model)
        self.name = self.provider.label
        self.tariff = Tariff(self.provider.name, self.provider.prefix, self.provider.url, settings.price)
        self.limits = self._remembered = self.provider.server.recall()  # what the server has shown of itself

    @property
    def vision(self) -> bool:
        return self.settings.vision and self._picture_limit != 0

    @property
    def window(self) -> int | None:
        """The most tokens in a request and its reply together, if anything says."""
        told = self.limits.window or self.provider.server.listed_window or self._profile.get("max_input_tokens")
        return told or self.tariff.listed_context

    @property
    def reply_tokens(self) -> int:
        quarter = self.window // 4 if self.window else None
        caps = REPLY_TOKENS, quarter, self.limits.reply_tokens, self._profile.get("max_output_tokens")
        return self.settings.reply_tokens or min(filter(None, caps))

    @property
    def context_tokens(self) -> int:
        """The context to fill, which leaves room for a reply."""
        wanted = self.settings.context_tokens or CONTEXT_TOKENS
        return min(wanted, max(self.window - self.reply_tokens, self.window // 4)) if self.window else wanted

    def ask(
        self,
        messages: Sequence[BaseMessage],
        tools: Sequence[dict[str, Any]],
        ledger: Ledger,
        cache_key: str,
        harder: bool = False,
        retries: int = RETRIES,
    ) -> Completion:
        """Pictures may be in tool results. `harder` raises the effort one step."""
        apis = list(self.provider.apis())
        if self.limits.api in apis:
            apis.sort(key=lambda api: api != self.limits.api)
        limits, failures = self.limits.but(api=apis.pop(0) if apis else None), 0
        while True:  # each pass uses up a retry, an API, or something that the request could do without
            check_budget(self.settings, self.tariff, ledger.spent())
            self.limits = limits
            request = Request(tools, self._effort(harder), self.reply_tokens, cache_key, limits)
            fitted = self._fitted(messages)
            try:
                completion = self._send(fitted, request, ledger)
            except _FailedError as failed:
                failure = failed.failure
            else:
                self._remember()
                return completion
            self.limits = limits = limits.after(failure, count_pictures(fitted), request.reply_tokens)
            if self.reply_tokens < request.reply_tokens:
                continue
            if failure.overflow:
                raise self._overflow()
            if limits.but(reply_tokens=None) != request.limits.but(reply_tokens=None):
                continue
            if failure.status in (404, 405, 501) and apis:
                limits = limits.but(api=apis.pop(0))
            elif failure.transient and failures < retries:
                time.sleep(_wait(failure, failures))
                failures += 1
            else:
                self.limits = self._remembered  # a guess that led nowhere is not kept
                raise StopRunError("error", self._explain(failure))

    def _send(self, messages: list[BaseMessage], request: Request, ledger: Ledger) -> Completion:
        model, size = self.provider.model(request), estimate_tokens(messages, request.tools)
        silence = None if self.provider.times_silence else self.settings.request_seconds
        ledger.reserve(self.tariff.estimate(size, request.reply_tokens))
        pieces: list[AIMessage] = []
        try:
            for piece in stream(model, messages, silence):
                pieces.append(piece)
            reply = joined(pieces)
            if reply.response_metadata.get("finish_reason") == "error":  # OpenRouter's host failed inside an HTTP 200
                raise ValueError("server error in the middle of the reply")
        except ModelRefusalError as refusal:
            reply = AIMessage(str(refusal), usage_metadata=joined(pieces).usage_metadata)
        except Exception as error:
            failure = Failure.of(error)
            if pieces and not failure.lost:
                ledger.settle(self.tariff.usage_of(joined(pieces), size))
            elif not failure.lost:
                ledger.settle(Usage())
            raise _FailedError(failure) from None
        usage, cut_off = self.tariff.usage_of(reply, size), _was_cut_off(reply)
        if self._lost_its_prompt(reply, usage, size):
            ledger.settle(usage)
            raise self._overflow(" (for Ollama, set OLLAMA_CONTEXT_LENGTH)")
        return Completion(*read_calls(reply, request.tools, cut_off), usage, cut_off)

    def _fitted(self, messages: Sequence[BaseMessage]) -> list[BaseMessage]:
        fitted = [replayable(message, self.provider.signature) for message in messages]
        if self._picture_limit is not None:
            fitted = with_newest_pictures(fitted, self._picture_limit)
        return fitted if self.limits.api == "responses" else with_pictures_after_results(fitted)

    def _effort(self, harder: bool) -> str | None:
        refused = self.limits.refused
        if self.settings.effort == "none" or "effort" in refused or self._profile.get("reasoning_output") is False:
            return None
        levels = EFFORTS[:-1] if "xhigh" in refused else EFFORTS
        return levels[min(EFFORTS.index(self.settings.effort) + harder, len(levels) - 1)]

    def _lost_its_prompt(self, reply: AIMessage, usage: Usage, size: int) -> bool:
        """Ollama drops the oldest messages to fit its context, and answers as if it had read them."""
        window = None
        if reply.response_metadata.get("system_fingerprint") == "fp_ollama":
            window = self.provider.server.loaded_window()
        if not window and self.provider.url and not self.settings.context_tokens:
            window = next((small for small in SMALL_WINDOWS if 0 <= small - usage.input <= 1 < size / small), None)
        if window:
            self.limits = self.limits.but(window=window)
        return window is not None and size > window

    def _remember(self) -> None:
        """Says what was found out, once."""
        had_choice = len(self.provider.apis()) > 1
        found = self.limits if had_choice else self.limits.but(api=self._remembered.api)
        if found != self._remembered:
            self._remembered = found
            self.provider.server.remember(found)
            where = f" at {self.provider.url}" if self.provider.url else ""
            logger.warning("%s%s %s.", self.name, where, found.describe())

    def _overflow(self, hint: str = "") -> ContextOverflowError:
        size = f" ({self.window:,} tokens)" if self.window else ""
        advice = f"give the server a larger context{hint}, or lower --context-tokens or --reply-tokens"
        return ContextOverflowError("blocked", f"a brief does not fit the context of {self.name}{size}: {advice}")

    def _explain(self, failure: Failure) -> str:
        provider = self.provider
        if failure.status == 404 and provider.server.models and provider.name not in provider.server.models:
            served = ", ".join(name for name in list(provider.server.models)[:5])
            return f"{provider.url} does not serve {self.name}: give --model, such as {served}"
        return failure.explain(self.name, provider.url, provider.key_variable, self.settings.request_seconds)

    @property
    def _profile(self) -> dict[str, Any]:
        return self.provider.profile

    @property
    def _picture_limit(self) -> int | None:
        return 0 if self._profile.get("image_inputs") is False else self.limits.pictures


def _was_cut_off(reply: AIMessage) -> bool:
    metadata = reply.response_metadata
    reason = metadata.get("finish_reason") or metadata.get("stop_reason") or metadata.get("done_reason")
    return metadata.get("status") == "incomplete" or reason in ("length", "max_tokens", "MAX_TOKENS")


def _wait(failure: Failure, earlier_failures: int) -> float:
    if failure.retry_after is not None:
        return min(failure.retry_after, MAX_WAIT_SECONDS)
    first = 4 if failure.status == 429 else 0.5  # rate limits are counted by the minute
    return float(first * 2**earlier_failures * random.uniform(0.75, 1))
