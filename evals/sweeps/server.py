"""One LangGraph server, as a sweep sees it."""

import asyncio
import os
import threading
from contextlib import closing
from pathlib import Path
from typing import Any

import httpx
from langgraph_sdk.client import LangGraphClient
from pydantic import BaseModel, ValidationError

from twin.errors import BadInputError, StopRunError
from twin.evals.playing import Listener
from twin.evals.sweeps.players import PlayerLostError
from twin.evals.sweeps.served import GRAPH, JournalPage, Offer
from twin.journal.copies import save_copies
from twin.journal.history import History
from twin.journal.storage import Journal, Row, RunBusyError

TIMEOUT = httpx.Timeout(120, connect=5)  # a stream carries heartbeats while a node thinks
POLL_SECONDS = 0.2


class Server:
    def __init__(self, url: str) -> None:
        self.playing = 0
        try:
            address = httpx.URL(url.strip())
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise BadInputError("a server must be a URL that begins with http:// or https://")
        self.name = str(address.copy_with(userinfo=b""))
        # Not the SDK's default, which would also send a LangSmith key that was set only for tracing.
        key = os.environ.get("LANGGRAPH_API_KEY", "").strip()
        if not (key.isascii() and key.isprintable()):
            raise BadInputError("LANGGRAPH_API_KEY holds characters that no key has")
        headers = {"x-api-key": key} if key else {}
        self._http: dict[str, Any] = {"base_url": address, "timeout": TIMEOUT, "headers": headers}
        self._http["verify"] = httpx.create_ssl_context()  # which each client would otherwise take 20 ms to make

    def offer(self, online: bool) -> Offer:
        try:
            offer = self._get(Offer, "/twin/games", online=online)
        except (PlayerLostError, StopRunError) as error:
            raise BadInputError(str(error)) from None
        if offer is None:
            raise BadInputError(f"{self.name} does not serve Twin: it has no /twin/games")
        return offer

    def entries(self, run: str, start: int) -> list[Row] | None:
        """None if it has no such run."""
        page = self._get(JournalPage, f"/twin/runs/{run}/journal", start=start)
        return page.entries if page else None

    def has(self, run: str) -> bool:
        return self.entries(run, 2**31 - 1) is not None

    def copy(self, run: str, folder: Path) -> None:
        """Brings the journal in the folder up to the server's, which makes it a run like any other."""
        with closing(Journal(folder)) as journal:
            copy = History(journal)
            if journal.exists():
                copy.sync()
            while entries := self.entries(run, copy.seq + 1):
                if not entries[0].follows(copy.last):
                    raise StopRunError("error", f"the run on {self.name} has parted from its copy in {folder}")
                folder.mkdir(exist_ok=True)
                journal.append(*entries)
                copy.sync()
            if copy.last:
                save_copies(copy)

    def play(self, given: dict[str, str], settings: dict[str, Any], show: Listener, stopped: threading.Event) -> None:
        async def until_stopped() -> None:
            stream = asyncio.create_task(self._stream(given, settings, show))
            while not (stream.done() or stopped.is_set()):
                await asyncio.wait([stream], timeout=POLL_SECONDS)
            if not stream.done():
                raise PlayerLostError("the sweep has stopped")
            stream.result()

        try:
            asyncio.run(until_stopped())
        except httpx.HTTPError as error:
            raise self._failure(error) from None

    async def _stream(self, given: dict[str, str], settings: dict[str, Any], show: Listener) -> None:
        """The journal is all that another attempt needs, so each has a thread of its own, with one checkpoint."""
        async with LangGraphClient(httpx.AsyncClient(**self._http)) as client:
            thread = await client.threads.create(metadata={"run": given["run_id"]})
            options: dict[str, Any] = {"stream_mode": "custom", "durability": "exit", "on_disconnect": "cancel"}
            async for part in client.runs.stream(thread["thread_id"], GRAPH, input=given, context=settings, **options):
                if part.event == "custom":
                    show(part.data)
                elif part.event == "error":
                    cause = f"{self.name}: {part.data.get('message') or part.data}"[:500]
                    raise (
                        RunBusyError(cause)
                        if part.data.get("error") == "RunBusyError"
                        else StopRunError("error", cause)
                    )

    def _get[Reply: BaseModel](self, reply: type[Reply], path: str, **query: Any) -> Reply | None:
        try:
            with httpx.Client(**self._http) as client:
                response = client.get(path, params=query)
            return (
                None if response.status_code == 404 else reply.model_validate_json(response.raise_for_status().content)
            )
        except httpx.HTTPError as error:
            raise self._failure(error) from None
        except ValidationError:
            raise StopRunError("error", f"{self.name} does not serve Twin: its answer to {path} is malformed") from None

    def _failure(self, error: httpx.HTTPError) -> Exception:
        if not isinstance(error, httpx.HTTPStatusError):
            return PlayerLostError(f"cannot reach {self.name}: {str(error) or type(error).__name__}")
        code = error.response.status_code
        said = "check LANGGRAPH_API_KEY" if code in (401, 403) else " ".join(error.response.text.split())[:300]
        cause = f"{self.name} answered {code}: {said}"
        return PlayerLostError(cause) if code >= 500 or code == 429 else StopRunError("error", cause)
