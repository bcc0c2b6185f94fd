"""An open run: its journal, and the sandbox, game and author that are rebuilt from it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import cached_property
from typing import Any, Self

from twin import prompts
from twin.authors.choosing import make_author
from twin.authors.desk import Author
from twin.authors.role import Role
from twin.authors.tools import TWIN_AUTHOR
from twin.authors.workbench import Workbench
from twin.errors import BadInputError, StopRunError
from twin.games.base import Game
from twin.games.catalog import open_game
from twin.graph import parts
from twin.graph.context import PAID_AUTHORS, Context, release
from twin.graph.interrupts import unwinding_on_termination
from twin.journal.copies import save_copies, save_versions
from twin.journal.entries import FORMAT, Resumption, Stop
from twin.journal.history import History
from twin.journal.result import Result, result_of
from twin.journal.storage import Journal, JournalError
from twin.log import Log
from twin.sandbox import choose_sandbox, open_sandbox
from twin.sandbox.base import Sandbox

type Listener = Callable[[dict[str, Any]], None]

GAME_SETTINGS = {"games_dir", "online", "competition", "seed", "episodes", "step_seconds"}
MISCOUNTED = "the service counted other actions than this run took"


class Equipment:
    """What play needs beside the journal. Each part is made when first used, and all are dropped together."""

    def __init__(self, history: History, supplied: dict[str, Any], game: Game | None = None) -> None:
        self.history, self.game, self._supplied = history, game, supplied
        self.bench: Workbench | None = None
        self._closing = ExitStack()

    @cached_property
    def settings(self) -> Context:
        return Context.of(**{"imports": {}} | self.history.standing.settings | self._supplied)

    @cached_property
    def wording(self) -> prompts.Wording:
        return prompts.wording(self.settings.prompts, self.settings.manual)

    @cached_property
    def sandbox(self) -> Sandbox:
        return self._closing.enter_context(closing(open_sandbox(choose_sandbox(self.settings.sandbox))))

    def note_sitting(self) -> None:
        """Play can go on with no `resume` under another release or other prompts, as after a deploy."""
        standing, now = self.history.standing, (release(), self.wording.fingerprint)
        if not standing.stop and (standing.sittings[-1].release, standing.sittings[-1].prompts) != now:
            self.history.record(Resumption(standing.settings, FORMAT, *now))

    def author(self, role: Role[Any]) -> Author[Any]:
        """The one that the settings name, in a role."""
        self.note_sitting()
        settings = self.settings
        if own := settings.part("author"):
            return parts.OwnAuthor(own)
        if settings.author == "model" and "model" in settings.imports:
            from twin.authors.chat.client import Chat
            from twin.authors.tool_loop import ToolLoop

            return ToolLoop(Chat(settings, settings.part("model")), role)
        author = make_author(settings.author, role, settings, settings.seed)
        if close := getattr(author, "close", None):
            self._closing.callback(close)
        return author

    def close(self, finished: bool) -> None:
        with self._closing:
            if self.game:
                self.game.close(finished)


class Run:
    """`with run:` keeps every other process off it, and closes it however the block ends."""

    def __init__(self, journal: Journal, game: Game | None = None, supplied: dict[str, Any] | None = None) -> None:
        self.journal, self.folder, self.name = journal, journal.folder, journal.folder.name
        self.history = History(journal)
        self.author: Author[Any] | None = None  # takes the place of the one that the settings name
        self.on_progress: Listener | None = None  # takes the events that would go to the custom stream
        self.supplied = supplied or {}  # see Context.supplied
        self.equipment = Equipment(self.history, self.supplied, game)
        self.context = Context()  # of whoever last asked to play it
        self.idle_steps, self.idle_at = 0, -1  # steps that the graph has taken since this entry
        self._versions_saved = 0

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(unwinding_on_termination())
            stack.callback(self.close)
            stack.enter_context(self.locked())
            with suppress(BadInputError):  # its folder has gone, and `resume` may be about to name another
                stack.enter_context(self.worded())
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
            author = self.author or equipment.author(TWIN_AUTHOR)
            equipment.bench = Workbench(self.history, equipment.sandbox, settings, author, settings.author)
        return equipment.bench

    @property
    def game(self) -> Game:
        if self.equipment.game is None:
            settings, path = self.settings, self.settings.imports.get("game")
            given = parts.handed_in("game", settings.objects) if path == parts.NO_PATH else self.history.opening.game_id
            game = open_game(given, **settings.model_dump(include=GAME_SETTINGS), allow_import=bool(path))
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
            if self.history.last and (self.settings.online or self.settings.author in PAID_AUTHORS):
                self.history.spare.reserve()
            yield

    def worded(self) -> AbstractContextManager[None]:
        """Puts the run's own prompts in force."""
        return prompts.using(self.equipment.wording)

    def supply(self, context: Context) -> None:
        """Takes what the journal cannot keep, such as a model that was given as an object."""
        self.context, supplied = context, self.supplied | context.supplied()
        if "objects" in self.supplied:
            supplied["objects"] = self.supplied["objects"] | supplied["objects"]
        if supplied != self.supplied:
            self.supplied = supplied
            self._drop_equipment()

    def has_had(self, source: str) -> bool:
        return any(version.source == source for version in self.history.versions)

    def resume(self, context: Context) -> None:
        """Goes on with the run's own settings, except those that the context sets."""
        with self.locked():
            earlier = self.history.standing.settings
            if self.history.log[-1].phase != "won":
                stored = context.stored(earlier)
                self.supply(context)
                settings = Context.of(**{"imports": {}} | stored | self.supplied)
                for part, path in settings.imports.items():
                    if path == parts.NO_PATH and (part != "model" or settings.author == "model"):
                        parts.handed_in(part, settings.objects)
                words = prompts.wording(settings.prompts, settings.manual)
                self.history.record(Resumption(stored, FORMAT, release(), words.fingerprint))
                if stored != earlier:
                    self._drop_equipment()
                self.equipment.wording = words

    def follow(self, context: Context) -> None:
        """In mid-play: takes up any setting that the caller has changed."""
        if context != self.context:
            if context.stored(self.history.standing.settings) != self.history.standing.settings:
                self.resume(context)
            self.supply(context)

    def stop(self, cause: StopRunError) -> Result:
        game, earlier = self.equipment.game, self.history.standing.stop
        if not (earlier and earlier.reason.startswith(MISCOUNTED)):
            self._record_stop(cause)
        save_copies(self.history)  # first, since closing a scorecard can be slow
        self._drop_equipment(finished=cause.status == "won")
        if miscount := _miscount(game, self.history.log):
            self._record_stop(StopRunError("error", miscount))
            save_copies(self.history)
        return result_of(self.history)

    def save_new_versions(self) -> None:
        save_versions(self.history, start=self._versions_saved)
        self._versions_saved = len(self.history.versions)

    def close(self) -> None:
        self._drop_equipment()
        self.journal.close()

    def _record_stop(self, cause: StopRunError) -> None:
        history = self.history
        with suppress(JournalError):  # a full disk must not hide why the run stopped
            history.sync()
            history.restore_spare()  # first, or the stop would take its place
            history.spare.remove()
            if history.standing.stop is None or history.standing.stop.status != cause.status:
                history.record(Stop(cause.status, cause.reason, history.playthrough.head))
        history.standing.stop = Stop(cause.status, cause.reason, history.playthrough.head)

    def _drop_equipment(self, finished: bool = False) -> None:
        used, self.equipment = self.equipment, Equipment(self.history, self.supplied)
        used.close(finished)


def _miscount(game: Game | None, log: Log) -> str:
    """A finished online game has the service's count: the only check of a competition run that was copied."""
    counted = getattr(game, "server_actions", None)
    if counted is None:
        return ""
    from twin.games.online import countable

    logged = countable(log)
    return "" if counted == logged else f"{MISCOUNTED}: {counted}, not {logged}, so its score is not the official one"
