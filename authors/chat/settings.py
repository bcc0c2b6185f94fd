"""The model's settings. Each description is also the flag's help, and the setting's text in Studio."""

import json
import math
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, field_validator

DEFAULT_MAX_COST = 25.0


class ModelSettings(BaseModel):
    """What a server's callers may choose."""

    model: str = Field(
        "gpt-6.1-sol",
        max_length=200,
        description="An OpenAI-compatible model, or PROVIDER:NAME, such as anthropic:, google_genai: or openrouter:.",
    )
    api: Literal["auto", "responses", "chat"] = Field(
        "auto", description="OpenAI's Responses or Chat Completions. auto finds out which the server has."
    )
    effort: Literal["none", "low", "medium", "high", "xhigh"] = Field(
        "high", description="Reasoning effort, raised one step when stuck. none sends no effort."
    )
    vision: bool = Field(True, description="Whether briefs carry pictures, where the model takes them.")
    temperature: float | None = Field(None, ge=0, le=2, description="Sampling temperature. By default the model's.")
    context_tokens: int | None = Field(
        None, gt=0, description="Context to fill before it is trimmed. By default 128,000, if the model has it."
    )
    reply_tokens: int | None = Field(
        None, gt=0, description="Output limit of one reply, with its reasoning. By default 48,000, if the model has it."
    )
    max_cost: float | None = Field(
        None, ge=0, description="Dollars to spend on the model in one game. By default 25, if its price is known."
    )
    max_tokens: int | None = Field(
        None, gt=0, description="Tokens to spend in one game. By default 10 million, if the price is unknown."
    )
    price: str | None = Field(
        None, description="Dollars per million tokens, as INPUT,OUTPUT or INPUT,OUTPUT,CACHED. 0,0 is a free model."
    )
    request_seconds: float = Field(900, gt=0, le=7200, description="How long the model may stay silent in a reply.")

    @field_validator("price")
    @classmethod
    def _is_a_price(cls, text: str | None) -> str | None:
        if text is not None:
            rates_of(text)
        return text


class ChatSettings(ModelSettings):
    """Adds what only the owner of the keys may choose."""

    base_url: str | None = Field(None, description="An OpenAI-compatible server, or another address for the provider.")
    request_fields: str | None = Field(
        None, description="A JSON object of extra fields for every request. The run stores it, so leave keys out."
    )

    @field_validator("base_url")
    @classmethod
    def _holds_no_secret(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "http://unset")
        if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc or parts.query:
            raise ValueError("must be an http(s) URL with no password or query, since the run stores it")
        return url

    @field_validator("request_fields", mode="before")
    @classmethod
    def _is_an_object(cls, given: Any) -> str | None:
        """Python callers may give a dict."""
        if given is None:
            return None
        try:
            fields = json.loads(given) if isinstance(given, str) else given
            if isinstance(fields, dict):
                return json.dumps(fields)
        except (ValueError, TypeError):
            pass
        raise ValueError('must be a JSON object, such as {"top_p": 0.9}')


def rates_of(price: str) -> tuple[float, float, float]:
    """Dollars per million input, output and cached tokens."""
    try:
        rates = [float(part) for part in price.split(",")]
    except ValueError:
        rates = []
    if len(rates) not in (2, 3) or not all(0 <= rate < math.inf for rate in rates):
        raise ValueError("must be INPUT,OUTPUT or INPUT,OUTPUT,CACHED in dollars per million tokens, such as 1.25,10")
    return rates[0], rates[1], rates[2] if len(rates) == 3 else rates[0]
