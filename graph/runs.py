"""Starts, finds and forks runs. Open runs are cached by process; any process can rebuild one from its journal."""

import atexit
import re
import secrets
import threading
import time
from contextlib import nullcontext
from functools import cache
from itertools import islice
from pathlib import Path

from twin.errors import BadInputError
from twin.games.base import Game
from twin.games.catalog import open_game
from twin.graph.context import Context
from twin.graph.interrupts import uninterrupted
from twin.graph.run import Run
from twin.graph.twin_files import read_twin
from twin.journal.history import FORMAT, History
from twin.journal.storage import Journal
from twin.version import IDENTITY, Twin

RUN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")
IDLE_SECONDS, ONLINE_IDLE_SECONDS = 300, 6 * 3600  # an online run keeps its scorecard alive while it is open

_open: dict[Path, Run] = {}
_lock = threading.RLock()


def start(game: str | None, context: Context, run_id: str | None = None) -> Run:
    """A new run; or if `run_id` names one that exists, that run, resumed."""
    if run_id and not context.out and not RUN_ID.fullmatch(run_id):
        raise BadInputError(f"run_id {run_id!r:.60} must be 1-100 letters, digits, dots, dashes and underscores")
    name = context.out.resolve().name if context.out else run_id or _new_name()
    if run_id and _exists(context.root / name, context.journal_url):
        run = find(name, context)
        playing = run.history.opening["game_id"]
        if game and game.strip().lower() not in (playing.lower(), playing.lower().partition("-")[0]):
            raise BadInputError(f"run {name} plays {playing}, not {game!r:.60}")
        with run.exclusive():
            run.resume(context)
        return run
    return _create(game, context, context.root / name)


def find(name: str, context: Context) -> Run:
    folder = context.root / name
    if folder.name != name or name == "..":
        raise BadInputError(f"{name!r:.60} is not a run's name")
    with _lock:
        if run := _open.get(folder):
            run.last_used = time.monotonic()
            return run
    run = Run(journal_of(folder, context.journal_url))
    run.history.sync()
    return _keep(run)


def read(folder: Path, journal_url: str | None = None) -> History:
    """A run's history as it stands, for reading only."""
    history = History(journal_of(Path(folder).resolve(), journal_url))
    try:
        history.sync()
    finally:
        history.journal.close()
    return history


def journal_of(folder: Path, url: str | None) -> Journal:
    if not _exists(folder, url):
        raise BadInputError(f"{folder.name if url else folder} is not a run: it has no journal")
    return Journal(folder, url)


def fork(run: Run, seq: int, context: Context) -> Run:
    """A new run whose journal is this one's up to an entry."""
    if run.settings.online:
        raise BadInputError(
            f"run {run.folder.name} is online and has moved past this step, and its actions cannot be taken back: "
            "give its name as run_id to go on from its latest step"
        )
    folder = run.folder.with_name(f"{run.folder.name[:80]}-fork-{secrets.token_hex(3)}")
    folder.mkdir(parents=True)
    forked = Run(Journal(folder, context.journal_url))
    forked.journal.append(*islice(run.journal.read(), seq + 1))
    forked.history.sync()
    forked.history.record("fork", of=run.folder.name)
    return _keep(forked)


def close(run: Run) -> None:
    with _lock:
        if _open.get(run.folder) is run:
            del _open[run.folder]
    run.release()
    run.journal.close()


def _create(name: str | None, context: Context, folder: Path) -> Run:
    twin = read_twin(context.twin) if context.twin else IDENTITY
    if _exists(folder, context.journal_url):
        raise BadInputError(f"{folder} already holds a run: continue it with `twin resume`, or choose another folder")
    if folder.is_file() or any(not path.name.startswith("journal.") for path in folder.glob("*")):
        raise BadInputError(f"{folder} exists and is not an empty folder")
    game = open_game(name, **context.model_dump(include={"games_dir", "online", "competition", "card", "seed"}))
    return begin(game, twin, context, folder)


def begin(game: Game, twin: Twin, context: Context, folder: Path) -> Run:
    """Opens the game, and the journal with it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInputError(f"cannot make the run's folder {folder}: {error.strerror}") from None
    if stale := _open.get(folder):  # its folder was deleted
        close(stale)
    run = Run(Journal(folder, context.journal_url), game)
    try:
        with run.exclusive(), uninterrupted() if context.competition else nullcontext():  # it opens only once
            first, levels = game.open()
            opening = {"format": FORMAT, "game_id": game.info.id, "baselines": game.info.baselines, "levels": levels}
            opening |= {"settings": context.stored(), "session": game.session(), "transition": first.to_json()}
            if run.history.last:
                raise BadInputError(f"{folder} already holds a run")
            run.history.record_all([("open", opening), run.history.twin_entry(twin, "start", "the starting twin")])
    except BaseException:
        close(run)
        raise
    return _keep(run)


def _new_name() -> str:
    """Not the game's name, which an external author would read in the paths of pictures."""
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"


def _exists(folder: Path, url: str | None) -> bool:
    journal = Journal(folder, url)
    try:
        return journal.exists()
    finally:
        journal.close()


def _keep(run: Run) -> Run:
    _start_tidying()
    with _lock:
        kept = _open.setdefault(run.folder, run)
    if kept is not run:
        run.journal.close()
    return kept


@cache
def _start_tidying() -> None:
    """A thread that waits at a breakpoint may never come back, so idle runs give up their sandboxes."""

    def tidy() -> None:
        while True:
            time.sleep(IDLE_SECONDS / 5)
            with _lock:
                for run in list(_open.values()):
                    patience = ONLINE_IDLE_SECONDS if run.history.settings["online"] else IDLE_SECONDS
                    if not run.busy and time.monotonic() - run.last_used > patience:
                        close(run)

    threading.Thread(target=tidy, daemon=True).start()
    atexit.register(_close_all)


def _close_all() -> None:
    for run in list(_open.values()):
        close(run)
