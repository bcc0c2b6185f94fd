"""What a failed request means. Each provider has exceptions of its own, so they are read by status and wording."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass

from langchain_core.exceptions import ContextOverflowError
from pydantic import ValidationError

OVERFLOW = re.compile(
    r"context.length.exceeded|exceed_context_size|context (size|length|window|limit)|prompt is too long"
    r"|input token count|maximum model length",
    re.IGNORECASE,
)
STATUS_IN_TEXT = re.compile(r"""\bcode["']?: ?["']?([45]\d\d)\b""")
NO_CREDIT = re.compile(r"insufficient.(quota|balance|credits)|credit balance", re.IGNORECASE)
BUSY = re.compile(r"overloaded|server.error|rate.limit", re.IGNORECASE)
GATEWAY_TIMEOUTS = (504, 524)


@dataclass(frozen=True)
class Failure:
    text: str  # one line, with no key in it
    status: int | None = None
    unreachable: bool = False  # the request never left
    silent: bool = False
    lost: bool = False  # the server may have gone on to write, and charge for, a whole reply
    overflow: bool = False
    transient: bool = False
    retry_after: float | None = None

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        causes = _causes(error)
        kinds = " ".join(kind.__name__ for cause in causes for kind in type(cause).__mro__)
        text = _one_safe_line(error)
        status = _status(causes, text)
        unreachable = bool(re.search(r"ConnectError|ConnectTimeout|ConnectionRefused", kinds))
        silent = "Timeout" in kinds and not unreachable and status is None
        broken = bool(re.search(r"IncompleteStream|TransportError|Connection", kinds)) or "No generation chunks" in text
        lost = silent or status in GATEWAY_TIMEOUTS or (broken and not unreachable and status is None)
        if status is None:
            transient = unreachable or lost or getattr(error, "is_retryable", False) or bool(BUSY.search(text))
        else:
            transient = status in (408, 409, 429) or (status >= 500 and status != 501)
        overflow = status != 429 and (isinstance(error, ContextOverflowError) or bool(OVERFLOW.search(text)))
        transient = transient and not overflow and not NO_CREDIT.search(text)
        return cls(text, status, unreachable, silent, lost, overflow, transient, _retry_after(causes))

    def explain(self, model: str, url: str | None, key_variable: str | None, seconds: float) -> str:
        """One line: the cause, and what to change."""
        said = self.text[:300]
        if self.unreachable:
            return f"cannot reach {url}: check --base-url" if url else f"cannot reach the provider of {model}: {said}"
        if self.silent:
            return f"{model} was silent for {seconds:g} s at each try: raise --request-seconds"
        if self.lost and self.status is None and url:
            return f"{url} gave no whole reply: check --base-url, and the server's log. {said}"
        if self.status == 401:
            return "the key was rejected (HTTP 401)" + (f": check {key_variable}" if key_variable else "")
        if self.status == 403:
            return f"this key, account or region has no access to {model} (HTTP 403): try another --model. {said}"
        if self.status == 402 or NO_CREDIT.search(self.text):
            return f"the account behind {model} is out of credit: {said}"
        if self.status in (404, 405, 501):
            flags = "--model, --base-url and --api" if url else "--model"
            return f"{model} was not found (HTTP {self.status}): check {flags}. {said}"
        for words, advice in (
            (r"max_\w*tokens", "lower --reply-tokens"),
            ("temperature", "leave out --temperature"),
            ("image", "try --no-vision"),
            ("effort|thinking", "try --effort none"),
            ("unexpected keyword|unknown parameter|unrecognized|extra inputs", "check --request-fields"),
            ("tool.choice|support tools|--jinja", "turn on the server's tool calling, or choose another --model"),
        ):
            if re.search(words, self.text, re.IGNORECASE):
                return f"{model} refused the request: {advice}. {said}"
        return f"the request to {model} failed: {said}"


def _causes(error: BaseException) -> list[BaseException]:
    causes = [error]
    while (cause := causes[-1].__cause__) and cause not in causes:
        causes.append(cause)
    return causes


def _status(causes: list[BaseException], text: str) -> int | None:
    """An error inside an HTTP 200 gives its status in its text."""
    for cause in causes:
        for name in ("status_code", "code"):
            if re.fullmatch(r"[45]\d\d", status := str(getattr(cause, name, ""))):
                return int(status)
    found = STATUS_IN_TEXT.search(text)
    return int(found[1]) if found else None


def _retry_after(causes: list[BaseException]) -> float | None:
    for cause in causes:
        headers = getattr(getattr(cause, "response", cause), "headers", None) or {}
        for name, seconds in ("retry-after-ms", 0.001), ("retry-after", 1):
            with suppress(KeyError, ValueError):
                if (wait := float(headers[name]) * seconds) >= 0:
                    return wait
    return None


def _one_safe_line(error: BaseException) -> str:
    """Servers quote the key that they reject."""
    text = error.errors()[0]["msg"] if isinstance(error, ValidationError) else str(error)  # the rest quotes inputs
    for name in "code", "body":  # some SDKs leave them out
        if isinstance(detail := getattr(error, name, None), str) and detail not in text:
            text += f" ({detail})"
    for name, value in os.environ.items():
        if name.endswith(("_API_KEY", "_TOKEN")) and len(value.strip()) > 7:
            text = text.replace(value.strip(), "[key]")
    return "".join(filter(str.isprintable, " ".join(text.split())))[:2000] or type(error).__name__
