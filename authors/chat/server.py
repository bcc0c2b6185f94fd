"""What one server takes. Twin learns it from the server's refusals, and remembers it for a day."""

import hashlib
import re
import time
import uuid
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import httpx
from pydantic import BaseModel

from twin.authors.chat.failures import Failure
from twin.games.folders import cache_dir

REMEMBER_SECONDS = 24 * 3600
LISTING_SECONDS = 60
WINDOW = re.compile(
    r"(?:context length (?:is|of)(?: only)?|context size \(|n_ctx\W+"
    r"|max_model_len\W*|model length (?:of|is))\s*(\d{3,})"
)
PICTURES = re.compile(r"\b(image|picture|vision|multi.?modal)|(must be a|valid) string|concatenate str", re.IGNORECASE)
PICTURE_LIMIT = re.compile(
    r"(?:at most|up to|maximum of|more than|limit (?:is|of)|only supports?) (\d+)", re.IGNORECASE
)
TOO_MANY = re.compile(r"too many|more than|exceed", re.IGNORECASE)

type Option = Literal["summary", "xhigh", "effort", "encrypted", "cache_key", "stream_usage", "stream", "max_tokens"]

# What Twin sends unasked and can do without, by the words in which a server refuses it. The first match is dropped.
OPTIONS: dict[Option, str] = {
    "summary": r"reasoning\.summary|reasoning summar",
    "xhigh": r"xhigh",
    "effort": r"reasoning.effort|support (thinking|reasoning)",
    "encrypted": r"encrypted.content",
    "cache_key": r"prompt_cache_key",
    "stream_usage": r"stream_options",
    "stream": r"verified to stream|stream\w*\W+(is )?not supported|not support stream",
    "max_tokens": r"[Uu]se 'max_completion_tokens'",
}


class Limits(BaseModel, frozen=True):
    format: Literal[1] = 1
    api: Literal["responses", "chat"] | None = None
    pictures: int | None = None  # in one request
    window: int | None = None  # tokens in a request and its reply together
    reply_tokens: int | None = None
    refused: frozenset[Option] = frozenset()

    def but(self, **changes: Any) -> "Limits":
        return self.model_copy(update=changes)

    def after(self, failure: Failure, pictures: int, reply_tokens: int) -> "Limits":
        """What a refusal teaches, given the pictures and the output limit that the request held."""
        text = failure.text
        if failure.overflow:
            window = WINDOW.search(text)
            return self.but(window=int(window[1])) if window else self
        if failure.transient and "not support" not in text:  # llama.cpp refuses with a 500
            return self
        if failure.status in (401, 402, 403, 429):
            return self
        for option, words in OPTIONS.items():
            if option not in self.refused and re.search(words, text):
                return self.but(refused=self.refused | {option})
        if pictures and PICTURES.search(text):
            if (limit := PICTURE_LIMIT.search(text)) and int(limit[1]) < pictures:
                return self.but(pictures=int(limit[1]))
            return self.but(pictures=pictures // 2 if TOO_MANY.search(text) else 0)
        if re.search(r"max_\w*tokens", text) and reply_tokens > 1024:
            named = [number for number in map(int, re.findall(r"\b\d{4,}\b", text)) if 1024 <= number < reply_tokens]
            return self.but(reply_tokens=max(named, default=reply_tokens // 2))
        return self

    def describe(self) -> str:
        facts = []
        if self.api:
            facts.append(f"speaks {'Responses' if self.api == 'responses' else 'Chat Completions'}")
        if self.pictures is not None:
            facts.append(f"takes {self.pictures} of a request's pictures" if self.pictures else "takes no pictures")
        if self.window:
            facts.append(f"has a context of {self.window:,} tokens")
        if self.reply_tokens:
            facts.append(f"writes up to {self.reply_tokens:,} tokens")
        if self.refused:
            facts.append(f"refuses the options {', '.join(sorted(self.refused))}")
        return "; ".join(facts)


class Server:
    """One model at one address."""

    def __init__(self, model: str, url: str | None, key: str | None = None) -> None:
        """With a `key`, the server is asked what it serves."""
        self._model, self._url, self._key = model, (url or "").rstrip("/"), key
        self.models = _listing(self._url, key, time.time() // LISTING_SECONDS) if url and key else {}

    @property
    def listed_window(self) -> int | None:
        """llama.cpp answers to any name with the one model that it has."""
        only = next(iter(self.models.values())) if len(self.models) == 1 else None
        return self.models.get(self._model, only)

    def loaded_window(self) -> int | None:
        """The context that Ollama has given the model, which only its own API tells."""
        loaded = _get(f"{self._url.removesuffix('/v1')}/api/ps", self._key, "models")
        named = [model for model in loaded if model.get("name") in (self._model, f"{self._model}:latest")]
        return _window(named[0]) if named else None

    def recall(self) -> Limits:
        with suppress(OSError, ValueError):
            if time.time() - self._path.stat().st_mtime < REMEMBER_SECONDS:
                return Limits.model_validate_json(self._path.read_bytes())
        return Limits()

    def remember(self, limits: Limits) -> None:
        with suppress(OSError):  # it can be learned again
            self._path.parent.mkdir(parents=True, exist_ok=True)
            draft = self._path.with_suffix(f".{uuid.uuid4().hex}")
            draft.write_text(limits.model_dump_json())
            draft.replace(self._path)

    def forget(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    @property
    def _path(self) -> Path:
        """A server that is started again with another model or context is a new one."""
        identity = repr((self._url, self._model, self.listed_window, sorted(self.models)[:1]))
        return cache_dir() / "models" / f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}.json"


@lru_cache(16)
def _listing(url: str, key: str, period: float) -> dict[str, int | None]:
    """The models that a server lists, each with its context if it says. `period` makes the cache expire."""
    listed = {str(model.get("id")): _window(model) for model in _get(f"{url}/models", key, "data")}
    return {name: window for name, window in listed.items() if name.isprintable() and len(name) <= 200}


def _window(model: dict[str, Any]) -> int | None:
    fields = model | model["meta"] if isinstance(model.get("meta"), dict) else model
    sizes = (fields.get(name) for name in ("max_model_len", "n_ctx", "context_length", "context_window"))
    return next((size for size in sizes if isinstance(size, int) and size > 0), None)


def _get(url: str, key: str | None, field: str) -> list[dict[str, Any]]:
    """Empty if the server has no such route."""
    try:
        items = httpx.get(url, headers={"Authorization": f"Bearer {key}"}, timeout=5).json()[field]
        return [item for item in items if isinstance(item, dict)]
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError):
        return []
