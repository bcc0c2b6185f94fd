"""What a request used, and what that costs."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import genai_prices
from genai_prices.types import PriceCalculation
from langchain_core.messages import AIMessage, BaseMessage

from twin.authors.chat.messages import count_pictures
from twin.authors.chat.settings import rates_of
from twin.authors.chat.tokens import tokens_in


@dataclass(frozen=True)
class Usage:
    input: int = 0  # includes `cached`
    cached: int = 0
    output: int = 0  # includes `reasoning`
    reasoning: int = 0
    dollars: float | None = None  # None if the price is unknown
    estimated: bool = False

    def figures(self) -> dict[str, float]:
        """As the journal stores and sums them."""
        figures = vars(self) | {"estimated": int(self.estimated)}
        return {name: value for name, value in figures.items() if value is not None}


@dataclass(frozen=True)
class Tariff:
    """A model's price: the user's, or else the one that genai-prices lists."""

    name: str
    provider: str | None = None
    url: str | None = None
    given: str | None = None

    @property
    def known(self) -> bool:
        return self.given is not None or self._listed is not None

    @property
    def listed_context(self) -> int | None:
        return self._listed.model.context_window if self._listed else None

    def dollars(self, read: int, made: int, cached: int = 0, written: int = 0) -> float | None:
        """`read` includes the tokens that came from the cache, and those written to it."""
        if self.given is not None:
            per_read, per_made, per_cached = rates_of(self.given)
            surcharge = written / 4  # what providers that report cache writes add for them
            return ((read - cached + surcharge) * per_read + cached * per_cached + made * per_made) / 1e6
        if self._listed is None:
            return None
        usage = genai_prices.Usage(
            input_tokens=read, cache_read_tokens=cached, cache_write_tokens=written, output_tokens=made
        )
        return float(self._listed.model.calc_price(usage, self._listed.provider).total_price)

    def estimate(self, read: int, made: int) -> Usage:
        return Usage(input=read, output=made, dollars=self.dollars(read, made), estimated=True)

    def usage_of(self, reply: AIMessage, estimated_input: int) -> Usage:
        """Where a report is missing or contradicts itself, takes the dearer reading."""
        report: Any = reply.usage_metadata or {}
        details = report.get("input_token_details", {})
        read, made, total = (max(report.get(f"{part}_tokens") or 0, 0) for part in ("input", "output", "total"))
        cached = _count(details, "cache_read")
        written = _count(details, "cache_creation") or _count(details, "_input_tokens")  # Anthropic's, by lifetime
        reasoning = _count(report.get("output_token_details", {}), "reasoning")
        reported = read, made
        if cached + written > read or 0 < cached <= total - read - made - reasoning:  # the cache was counted apart
            read += cached + written
        if reasoning > made:  # reasoning was counted apart from the output
            made += reasoning
        if read:
            made = max(made, total - read)
        read, made = read or estimated_input, made or estimate_tokens([reply])
        dollars, billed = self.dollars(read, made, cached, written), reply.response_metadata.get("cost")
        if dollars is not None and self.given is None and isinstance(billed, int | float):
            dollars = max(dollars, billed)  # OpenRouter's hosts differ in price
        return Usage(read, cached, made, reasoning, dollars, estimated=(read, made) != reported)

    @cached_property
    def _listed(self) -> PriceCalculation | None:
        hints: list[dict[str, Any]] = [{"provider_id": self.provider}, {"provider_api_url": self.url}]
        for hint in (*(hint for hint in hints if any(hint.values())), {}):
            with suppress(LookupError):
                return genai_prices.calc_price(genai_prices.Usage(input_tokens=1), self.name, **hint)
        return None


def estimate_tokens(messages: Sequence[BaseMessage], tools: Sequence[Any] = ()) -> int:
    texts = [json.dumps(tools)]
    for message in messages:
        texts.append(message.text)
        if isinstance(message, AIMessage):
            reasoning = "".join(str(block.get("reasoning", "")) for block in message.content_blocks)
            texts.append(message.additional_kwargs.get("reasoning_content") or reasoning)
            texts.append(json.dumps([message.tool_calls, message.invalid_tool_calls]))
    return tokens_in("".join(texts), count_pictures(messages))


def _count(details: Mapping[str, int | None], suffix: str) -> int:
    """Service tiers prefix the names."""
    return sum(max(count or 0, 0) for name, count in details.items() if name.endswith(suffix))
