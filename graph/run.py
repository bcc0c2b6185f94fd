"""An open run: its journal, and the sandbox, game and author that are rebuilt from it."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from typing import Any, Self

from twin import prompts
from twin.authors.choosing import make_author
from twin.authors.desk import Author
from twin.authors.tools import TWIN_AUTHOR
from twin.authors.workbench import Workbench
from twin.errors import StopRunError
from twin.games.base import Game
from twin.games.catalog import open_game
from twin.graph.context import Context, release
from twin.graph.interrupts import unwinding_on_termination
from twin.journal.copies import save_copies, save_versions
from twin.journal.entries import FORMAT, Resumption, Stop
from twin.journal.history import History
from twin.journal.result import Result
from twin.journal.storage import Journal, JournalError
from twin.sandbox import choose_sandbox, open_sandbox
from twin.sandbox.base import Sandbox

type Listener = Callable[[dict[str, Any]], None]


class Equipment:
    """What play needs beside the journal. Each part is made when first used, and all are dropped together."""

    def __init__(self, history: History, game: Game | None = None) -> None:
        self.history, self.game = history, game
        self.bench: Workbench | None = None
        self._closing = ExitStack()

    @cached_property
    def settings(self) -> Context:
        return Context.of(**self.history.standing.settings)

    @cached_property
    def sandbox(self) -> Sandbox:
        return self._closing.enter_context(closing(open_sandbox(choose_sandbox(self.settings.sandbox))))

    def close(self, finished: bool) -> None:
        with self._closing:
            if self.game:
                self.game.close(finished)


class Run:
    """`with run:` keeps every other process off it, and closes it however the block ends."""

    def __init__(self, journal: Journal, game: Game | None = None) -> None:
        self.journal, self.folder, self.name = journal, journal.folder, journal.folder.name
        self.history = History(journal)
        self.author: Author[Any] | None = None  # takes the place of the one that the settings name
        self.on_progress: Listener | None = None  # takes the events that would go to the custom stream
        self.equipment = Equipment(self.history, game)
        self._versions_saved = 0

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(unwinding_on_termination())
            stack.callback(self.close)
            stack.enter_context(self.locked())
            self._holding = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._holding.close()

    @property
    def settings(self) -> Context:
        return self.equipment.settings

    @property
    def bench(self) -> Workbench:
        equipment, settings = self.equipment, self.settings
        if equipment.bench is None:
            author = self.author or make_author(settings.author, TWIN_AUTHOR, settings, settings.seed)
            equipment.bench = Workbench(self.history, equipment.sandbox, settings, author, settings.author)
        return equipment.bench

    @property
    def game(self) -> Game:
        if self.equipment.game is None:
            given = self.settings.model_dump(include={"games_dir", "online", "competition", "seed"})
            game = open_game(self.history.opening.game_id, **given)
            game.attach(self.history.log, self.history.playthrough.session, self.journal.secrets())
            self.equipment.game = game
        return self.equipment.game

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Refuses if another process or thread is playing. On entry the history is level with the journal."""
        with self.journal.locked():
            known = self.history.last
            self.history.sync()
            if known and known != self.history.last:  # another worker has played on, perhaps with other settings
                self._drop_equipment()
            self.history.restore_spare()
            if self.history.last and (self.settings.online or self.settings.author == "model"):
                self.history.spare.reserve()
            yield

    def has_had(self, source: str) -> bool:
        return any(version.source == source for version in self.history.versions)

    def resume(self, context: Context) -> None:
        """Goes on with the run's own settings, except those that the context sets."""
        with self.locked():
            earlier = self.history.standing.settings
            if self.history.log[-1].phase != "won":
                self.history.record(Resumption(context.stored(earlier), FORMAT, release(), prompts.fingerprint()))
            if self.history.standing.settings != earlier:
                self._drop_equipment()

    def stop(self, cause: StopRunError) -> Result:
        history = self.history
        with suppress(JournalError):  # a full disk must not hide why the run stopped
            history.sync()
            history.restore_spare()  # first, or the stop would take its place
            history.spare.remove()
            if history.standing.stop is None or history.standing.stop.status != cause.status:
                history.record(Stop(cause.status, cause.reason, history.playthrough.head))
        history.standing.stop = Stop(cause.status, cause.reason, history.playthrough.head)
        result = save_copies(history)
        self._drop_equipment(finished=cause.status == "won")
        return result

    def save_new_versions(self) -> None:
        save_versions(self.history, start=self._versions_saved)
        self._versions_saved = len(self.history.versions)

    def close(self) -> None:
        self._drop_equipment()
        self.journal.close()

    def _drop_equipment(self, finished: bool = False) -> None:
        used, self.equipment = self.equipment, Equipment(self.history)
        used.close(finished)
