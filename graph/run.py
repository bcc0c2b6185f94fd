"""An open run: its journal, and the sandbox, game and author that are rebuilt from it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from twin.authors.workbench import Author, Workbench
from twin.errors import StopRunError
from twin.games.base import Game
from twin.games.catalog import open_game
from twin.graph.context import Context
from twin.graph.interrupts import uninterrupted
from twin.graph.result import Result, result_of
from twin.graph.twin_files import FACTS_FILE, SOURCE_FILE, facts_bytes, source_bytes, version_file
from twin.journal.history import History
from twin.journal.storage import Journal, JournalError, RunBusyError
from twin.sandbox import choose_sandbox, open_sandbox
from twin.version import Twin

BASELINE_MULTIPLE, LEVEL_ACTIONS_WITHOUT_BASELINE = 5, 300

type Listener = Callable[[dict[str, Any]], None]


class Run:
    def __init__(self, journal: Journal, game: Game | None = None) -> None:
        self.journal, self.folder, self.history = journal, journal.folder, History(journal)
        self.last_used = time.monotonic()
        self.checked_for_chance = 0  # the length of the log when the game was last found to repeat
        self.on_progress: Listener | None = None  # takes the events that would go to the custom stream
        self._game = game
        self._node_lock = threading.Lock()
        self._versions_saved = 0

    @cached_property
    def settings(self) -> Context:
        return Context.of(**self.history.settings)

    @cached_property
    def bench(self) -> Workbench:
        settings = self.settings
        sandbox = open_sandbox(choose_sandbox(settings.sandbox))
        return Workbench(self.history, sandbox, settings.author, settings.search_seconds, settings.vision)

    @cached_property
    def author(self) -> Author:
        settings = self.settings
        if settings.author == "builtin":
            from twin.authors.builtin import BuiltinAuthor

            return BuiltinAuthor(settings.seed)
        if settings.author == "external":
            from twin.authors.external import ExternalAuthor

            return ExternalAuthor()
        from twin.authors.model import ModelAuthor

        return ModelAuthor(settings.chat())

    @property
    def game(self) -> Game:
        if self._game is None:
            given = self.settings.model_dump(include={"games_dir", "online", "competition", "seed"})
            game = open_game(self.history.opening["game_id"], **given)
            game.attach(self.history.log, self.history.session)
            self._game = game
        return self._game

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """For one node's work. A second process, or the same node dispatched twice, is refused."""
        if not self._node_lock.acquire(blocking=False):
            raise RunBusyError(f"run {self.folder.name} is already being played")
        try:
            with self.journal.locked():
                self.catch_up()
                self.history.restore_spare()
                if self.history.settings and (self.settings.online or self.settings.author == "model"):
                    self.history.spare.reserve()
                yield
        finally:
            self.last_used = time.monotonic()
            self._node_lock.release()

    def awaiting_answer(self) -> AbstractContextManager[None]:
        """An online game answers only once, so Ctrl-C waits. A local game can be asked again."""
        return uninterrupted() if self.settings.online else nullcontext()

    @property
    def busy(self) -> bool:
        return self._node_lock.locked()

    def catch_up(self) -> None:
        """Reads what other workers wrote. The game and the settings may have moved on with them."""
        known = self.history.last
        self.history.sync()
        if known and known is not self.history.last:
            self.release()

    def resume(self, context: Context) -> None:
        settings = context.stored(self.history.settings)
        changed = settings != self.history.settings
        if self.history.log[-1].phase != "won" and (changed or self.history.stop):
            self.history.record("resume", settings=settings)
            if changed:
                self.release()

    def actions_left(self) -> int:
        """Under the limits on the game and on its current level."""
        history, settings = self.history, self.settings
        level, baselines = history.log[-1].level, history.opening["baselines"]
        limit = settings.max_level_actions
        if limit is None:
            limit = BASELINE_MULTIPLE * baselines[level] if level < len(baselines) else LEVEL_ACTIONS_WITHOUT_BASELINE
        left = int(limit - sum(history.actions_per_level[level:]))
        return left if settings.max_actions is None else min(left, settings.max_actions - (len(history.log) - 1))

    def stop(self, cause: StopRunError) -> Result:
        history, body = self.history, {"status": cause.status, "reason": cause.reason}
        with suppress(JournalError):  # a full disk must not hide why the run stopped
            history.sync()
            history.restore_spare()  # first, or the stop would take its place
            history.spare.remove()
            if history.stop is None or history.stop["status"] != cause.status:
                history.record("stop", **body, head=history.head)
        history.stop = {**body, "head": history.head}
        result = self.save_result()
        self.release(finished=cause.status == "won")
        return result

    def save_result(self) -> Result:
        """The folder's files are copies from the journal, so failing to write one loses nothing."""
        result, twin = result_of(self.history), self.history.twin
        self.save_versions()
        with suppress(OSError):
            _write(self.folder / SOURCE_FILE, source_bytes(twin))
            _write(self.folder / FACTS_FILE, facts_bytes(twin))
            _write(self.folder / "result.json", result.model_dump_json(indent=2).encode())
        return result

    def save_versions(self) -> None:
        versions = self.history.versions
        with suppress(OSError):
            for number in range(self._versions_saved, len(versions)):
                if not number or versions[number].source != versions[number - 1].source:
                    _write(self.folder / version_file(number), source_bytes(Twin(versions[number].source)))
            self._versions_saved = len(versions)

    def release(self, finished: bool = False) -> None:
        """Frees the sandbox and the game. They come back when next needed."""
        game, self._game = self._game, None
        bench = vars(self).pop("bench", None)
        vars(self).pop("settings", None)
        vars(self).pop("author", None)
        if bench:
            bench.sandbox.close()
        if game:
            game.close(finished)


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    draft.write_bytes(content)
    draft.replace(path)
