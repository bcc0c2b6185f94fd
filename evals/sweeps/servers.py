"""Plays a sweep's games on LangGraph servers. A game moves to another server only if that one has its journal."""

import hashlib
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from twin.errors import BadInputError
from twin.evals.playing import Listener
from twin.evals.sweeps.choosing import choose_among
from twin.evals.sweeps.jobs import Job
from twin.evals.sweeps.players import PlayerLostError
from twin.evals.sweeps.server import Server
from twin.files import read_twin
from twin.games.base import GameInfo
from twin.games.catalog import list_games
from twin.games.folders import Listing
from twin.graph.context import Context, Settings
from twin.journal.storage import FILENAME, RunBusyError

RETRY_SECONDS = 2


class Servers:
    def __init__(self, urls: list[str], context: Context) -> None:
        if context.player != "twin":
            raise BadInputError("a server runs the graph, and a baseline plays outside it")
        if context.base_url:
            raise BadInputError("a server chooses its own endpoint: set OPENAI_BASE_URL there, in place of base_url")
        if context.imports or context.prompts:
            raise BadInputError("a server takes no import path or folder of prompts from its callers")
        if context.competition:
            raise BadInputError("competition mode needs one scorecard, and servers open one for each game")
        self._servers, self._context = [Server(url) for url in dict.fromkeys(urls)], context
        self._twin = read_twin(context.twin).source if context.twin else ""
        warnings.filterwarnings("ignore", "Reconnecting without a Last-Event-ID")  # a missed event is only progress
        self._offers = [server.offer(context.online) for server in self._servers]
        self._sweep = ""
        self._begun: set[str] = set()
        self._lock, self._stopped = threading.Lock(), threading.Event()

    def choose_games(self, names: list[str]) -> list[GameInfo]:
        """Every server must offer them all. A folder of games here only says which."""
        offers = self._offers
        names = names or (list_games(self._context.games_dir) if self._context.games_dir else offers[0].by_default)
        for server, offer in zip(self._servers, offers, strict=True):
            try:
                chosen = choose_among(names, [Listing(*game, "", "") for game in offer.baselines.items()])
            except BadInputError as error:
                raise BadInputError(f"on {server.name} (see TWIN_GAMES_DIR), {error}") from None
            names = [game.id for game in chosen]
        return chosen

    def edition(self) -> dict[str, str]:
        """The release and prompts that runs on these servers will record."""
        editions = [offer.model_dump(include={"release", "prompts"}) for offer in self._offers]
        if any(edition != editions[0] for edition in editions):
            raise BadInputError("the servers have different releases or prompts, which a sweep does not mix")
        if self._context.manual:  # it changes the hash, and is compared as a setting
            del editions[0]["prompts"]
        return editions[0]

    def named(self, sweep: str) -> "Servers":
        self._sweep = sweep
        return self

    def play(self, job: Job, settings: dict[str, Any], on_progress: Listener) -> None:
        run = self._name(job)
        given = {"game": job.game_id, "run_id": run, "starting_twin": self._twin}
        chosen = {name: value for name, value in settings.items() if name in Settings.model_fields} | {"seed": job.seed}

        def show(event: dict[str, Any]) -> None:
            self._begun.add(run)
            on_progress(event)

        with self._least_busy(job) as server:
            try:
                self._play_when_free(server, given, chosen, show)
            finally:
                if not self._stopped.is_set():
                    server.copy(run, job.folder)
        if (game := job.standing()).status == "waiting" and not game.author.endswith("external"):
            raise PlayerLostError(f"{server.name} cut the run short")

    def catch_up(self, job: Job) -> bool:
        holders, _ = self._holders(job)
        if holders:
            with suppress(PlayerLostError):
                holders[0].copy(self._name(job), job.folder)
        return bool(holders)

    def close(self) -> None:
        self._stopped.set()

    def _play_when_free(self, server: Server, given: dict[str, str], settings: dict[str, Any], show: Listener) -> None:
        """A node that was cancelled runs to its end, and holds the run until then."""
        deadline = time.monotonic() + self._context.request_seconds
        while True:
            try:
                return server.play(given, settings, show, self._stopped)
            except RunBusyError:
                if time.monotonic() > deadline or self._stopped.wait(RETRY_SECONDS):
                    raise

    @contextmanager
    def _least_busy(self, job: Job) -> Iterator[Server]:
        holders, others = self._holders(job)
        is_begun = self._name(job) in self._begun or (job.folder / FILENAME).exists()
        if not (able := holders or ([] if is_begun else others)):
            self._stopped.wait(RETRY_SECONDS)
            raise PlayerLostError("no server that answers has this run" if others else "no server answers")
        with self._lock:
            server = min(able, key=lambda server: server.playing)
            server.playing += 1
        try:
            yield server
        finally:
            with self._lock:
                server.playing -= 1

    def _holders(self, job: Job) -> tuple[list[Server], list[Server]]:
        """Of the servers that answer, those that have the job's run, and the others."""
        found: dict[bool, list[Server]] = {True: [], False: []}
        for server in self._servers:
            with suppress(PlayerLostError):
                found[server.has(self._name(job))].append(server)
        return found[True], found[False]

    def _name(self, job: Job) -> str:
        """Not the game's name, which an external author must not learn."""
        return f"{self._sweep}-{hashlib.sha256(job.folder.name.encode()).hexdigest()[:12]}"
