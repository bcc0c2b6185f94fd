"""Requests to the ARC service: its key, cookies and rate, and which failures may be tried again."""

import hashlib
import os
from typing import Any

import httpx
import stamina
from filelock import FileLock

from twin.errors import BadInputError, StopRunError
from twin.games.folders import Listing, cache_dir
from twin.games.pace import Pace

DEFAULT_URL = "https://three.arcprize.org"
REPLY_SECONDS = 60.0
RETRY_SECONDS = 300.0
FIRST_CONTACT_ATTEMPTS = 3


class ServiceError(StopRunError):
    def __init__(self, reason: str) -> None:
        super().__init__("error", reason)


class RefusedError(ServiceError):
    """The service answered with a 3xx or 4xx status."""

    code = 0
    kind = ""


class LostReplyError(ServiceError):
    """The request may have been applied."""


class LateReplyError(LostReplyError):
    """The request may have been applied, or may still be."""


class _NotTakenError(ServiceError):
    """The request was certainly not applied."""


class Service:
    """Set by ARC_BASE_URL and ARC_API_KEY alone: nothing stored or passed in can say where the key goes."""

    def __init__(self) -> None:
        url = _base_url()
        self.address = str(url.copy_with(userinfo=b"")).rstrip("/")
        self._own_key = os.environ.get("ARC_API_KEY", "").strip()
        if not (self._own_key.isascii() and self._own_key.isprintable()):
            raise BadInputError("ARC_API_KEY holds characters that no key has")
        self._key, self._reached = self._own_key, False
        self._cookies: dict[str, str] = {}
        self.folder = cache_dir() / "services" / hashlib.sha256(self.address.encode()).hexdigest()[:16]
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise BadInputError(f"cannot write to {cache_dir()} ({error.strerror}): set XDG_CACHE_HOME") from error
        self._pace = Pace(self.folder)
        self._client = httpx.Client(base_url=url, timeout=httpx.Timeout(REPLY_SECONDS, connect=10))
        stamina.instrumentation.set_on_retry_hooks(())  # where structlog is installed, the default prints to stdout

    @property
    def cookies(self) -> dict[str, str]:
        """The cookies that may be stored: a server can put the key in one."""
        return {name: value for name, value in self._cookies.items() if not (self._key and self._key in value)}

    def adopt(self, cookies: dict[str, str]) -> None:
        self._cookies = dict(cookies)

    def games(self) -> list[Listing]:
        try:
            return [Listing.of(metadata) for metadata in self.json("/api/games")]
        except (TypeError, ValueError) as error:
            raise ServiceError(f"{self.address} sent a list of games that is malformed: {error}") from error

    def json(self, path: str, body: dict[str, Any] | None = None, *, once: bool = False) -> Any:
        response = self.request(path, body, once=once)
        try:
            return response.json()
        except ValueError as error:
            raise LostReplyError(f"the reply from {self.address} is not JSON") from error

    def request(self, path: str, body: dict[str, Any] | None = None, *, once: bool = False) -> httpx.Response:
        """A POST if there is a body. With `once`, it is sent again only when it certainly was not applied."""
        self._key = self._key or self._anonymous_key()
        try:
            return self._retrying(path, body, once)
        except RefusedError as error:
            if error.code != 401 or self._own_key:
                raise
        self._key = self._anonymous_key(rejected=self._key)
        return self._retrying(path, body, once)

    def close(self) -> None:
        self._client.close()

    def _retrying(self, path: str, body: dict[str, Any] | None, once: bool) -> httpx.Response:
        again = _NotTakenError if once else (_NotTakenError, LostReplyError)
        for attempt in stamina.retry_context(again, attempts=None, timeout=RETRY_SECONDS, wait_jitter=0.2, wait_max=15):
            with attempt:
                try:
                    return self._send(path, body)
                except (_NotTakenError, LostReplyError) as error:
                    if not self._reached and attempt.num >= FIRST_CONTACT_ATTEMPTS:
                        raise ServiceError(error.reason) from error  # more likely no network than a passing fault
                    raise
        raise AssertionError("the last attempt returns or raises")

    def _send(self, path: str, body: dict[str, Any] | None) -> httpx.Response:
        cookies = "; ".join(f"{name}={value}" for name, value in self._cookies.items())
        headers = {name: value for name, value in {"X-API-Key": self._key, "Cookie": cookies}.items() if value}
        self._pace.wait()
        try:
            response = self._client.request("GET" if body is None else "POST", path, json=body, headers=headers)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError) as error:
            raise _NotTakenError(f"cannot reach {self.address}: {self._line(error)}") from error
        except httpx.TimeoutException as error:
            raise LateReplyError(f"{self.address} did not reply within {REPLY_SECONDS:g} s") from error
        except httpx.RequestError as error:
            raise LostReplyError(f"the connection to {self.address} broke: {self._line(error)}") from error
        self._reached = self._reached or not response.is_server_error
        self._cookies = self._cookies | {cookie.name: cookie.value or "" for cookie in response.cookies.jar}
        if not response.is_success:
            raise self._failure(response)
        return response

    def _failure(self, response: httpx.Response) -> ServiceError:
        code = response.status_code
        try:
            kind, message = str(response.json()["error"]), response.json().get("message", "")
        except (ValueError, KeyError, TypeError):
            kind, message = "", ""
        reason = f"{self.address} answered {code}: {self._line(message or kind or response.reason_phrase)}"
        if code == 429:
            wait = response.headers.get("Retry-After", "")
            self._pace.hold(float(wait) if wait.isdecimal() else 2.0)
            return _NotTakenError(reason)
        if code >= 500:
            return LateReplyError(reason) if code == 504 else LostReplyError(reason)
        refusal = RefusedError(f"{reason} (check ARC_API_KEY)" if code == 401 else reason)
        refusal.code, refusal.kind = code, kind
        return refusal

    def _line(self, text: object) -> str:
        """The toolkit's server quotes the key in one of its errors."""
        line = " ".join(str(text).split())
        return (line.replace(self._key, "[key]") if self._key else line)[:200]

    def _anonymous_key(self, rejected: str = "") -> str:
        """A scorecard belongs to the key that opened it, so every process and every resumed run needs the same one."""
        path = self.folder / "anonymous-key"
        with FileLock(path.with_suffix(".lock")):
            if path.exists() and (key := path.read_text()) not in ("", rejected):
                return key
            self._key = ""
            try:
                key = str(self._retrying("/api/games/anonkey", None, once=False).json()["api_key"])
            except (RefusedError, ValueError, KeyError, TypeError) as error:
                raise ServiceError(f"{self.address} gives no anonymous key: set ARC_API_KEY") from error
            path.touch(mode=0o600)
            path.write_text(key)
            return key


def _base_url() -> httpx.URL:
    try:
        url = httpx.URL(os.environ.get("ARC_BASE_URL", "").strip() or DEFAULT_URL)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise BadInputError("ARC_BASE_URL must be a URL that begins with http:// or https://")
    return url
