"""Starts, finds and forks runs. Whoever is given a run closes it."""

import re
import secrets
import time
from contextlib import closing, nullcontext
from itertools import islice
from pathlib import Path

from twin import prompts
from twin.errors import BadInputError
from twin.files import read_twin
from twin.games.base import Game
from twin.games.catalog import open_game
from twin.graph.context import Context, release
from twin.graph.interrupts import uninterrupted
from twin.graph.run import Run
from twin.journal.entries import FORMAT, Fork, Opening
from twin.journal.history import History
from twin.journal.storage import Journal
from twin.version import IDENTITY, Twin

RUN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")

read = History.read


def start(name: str | None, context: Context, folder: Path | None = None, twin: Twin | None = None) -> Run:
    """A new run of a game."""
    folder = folder or (context.out or context.runs_dir / new_name()).resolve()
    twin = twin or (read_twin(context.twin) if context.twin else IDENTITY)
    if exists(folder, context.journal_url):
        raise BadInputError(f"{folder} already holds a run: continue it with `twin resume`, or choose another folder")
    if folder.is_file() or any(not path.name.startswith("journal.") for path in folder.glob("*")):
        raise BadInputError(f"{folder} exists and is not an empty folder")
    game = open_game(name, **context.model_dump(include={"games_dir", "online", "competition", "card", "seed"}))
    return begin(game, twin, context, folder)


def begin(game: Game, twin: Twin, context: Context, folder: Path) -> Run:
    """Opens the game, and the journal with it."""
    run = Run(Journal(folder, context.journal_url), game)
    try:
        _make(folder)
        with run.locked(), uninterrupted() if context.competition else nullcontext():  # it opens only once
            first, levels = game.open()
            if run.history.last:
                raise BadInputError(f"{folder} already holds a run")
            about = game.info.id, list(game.info.baselines), levels, context.stored(), game.session()
            with run.history.atomic():
                run.history.record(Opening(FORMAT, *about, first, release(), prompts.fingerprint()))
                if context.player == "twin":
                    run.history.record(run.history.twins.change_to(twin, "start", "the starting twin"))
            run.journal.keep_secrets(game.secrets())
    except BaseException:
        run.close()
        raise
    return run


def find(folder: Path | str, journal_url: str | None = None) -> Run:
    run = Run(Journal.of_run(Path(folder).resolve(), journal_url))
    run.history.sync()
    return run


def fork(run: Run, seq: int) -> Run:
    """A new run whose journal is this one's up to an entry."""
    if run.settings.online:
        raise BadInputError(
            f"run {run.name} is online and has moved past this step, and its actions cannot be taken back: "
            "give its name as run_id to go on from its latest step"
        )
    folder = run.folder.with_name(f"{run.name[:80]}-fork-{secrets.token_hex(3)}")
    _make(folder)
    forked = Run(Journal(folder, run.journal.url))
    forked.journal.append(*islice(run.journal.read(), seq + 1))
    forked.history.sync()
    forked.history.record(Fork(run.name))
    return forked


def exists(folder: Path, url: str | None) -> bool:
    with closing(Journal(folder, url)) as journal:
        return journal.exists()


def new_name() -> str:
    """Not the game's name, which an external author would read in the paths of pictures."""
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"


def _make(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInputError(f"cannot make the run's folder {folder}: {error.strerror}") from None
