"""The model's settings. Each description is also the flag's help, and the setting's text in Studio."""

from typing import Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, field_validator


class ModelSettings(BaseModel):
    """What a server's callers may choose."""

    model: str = Field(
        "gpt-6.1-sol", max_length=200, description="An OpenAI-compatible model, anthropic:NAME or google_genai:NAME."
    )
    api: Literal["responses", "chat"] = Field("responses", description="chat is Chat Completions, for local servers.")
    effort: Literal["none", "low", "medium", "high", "xhigh"] = Field(
        "high", description="Reasoning effort, raised one step when stuck. none sends no effort."
    )
    vision: bool = Field(True, description="Whether briefs carry pictures.")
    max_cost: float = Field(25, ge=0, description="Dollars to spend on the model.")
    max_tokens: int | None = Field(None, gt=0, description="Tokens to spend. By default 10 million if unpriced.")
    request_seconds: float = Field(900, gt=0, le=7200, description="Time for one request to the model.")


class ChatSettings(ModelSettings):
    """Adds what only the owner of the keys may choose."""

    base_url: str | None = Field(None, description="An OpenAI-compatible server.")

    @field_validator("base_url")
    @classmethod
    def _holds_no_secret(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "http://unset")
        if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc or parts.query:
            raise ValueError("must be an http(s) URL with no password or query, since the run stores it")
        return url
