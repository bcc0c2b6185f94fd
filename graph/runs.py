"""Starts, finds and forks runs. Whoever is given a run closes it."""

import re
import secrets
import time
from contextlib import closing, nullcontext
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

from twin import prompts
from twin.errors import BadInputError
from twin.files import read_twin
from twin.games.base import Game
from twin.games.catalog import GYM, open_game
from twin.graph import parts
from twin.graph.context import PLAYERS_WITH_A_TWIN, Context, release
from twin.graph.interrupts import uninterrupted
from twin.graph.run import GAME_SETTINGS, Run
from twin.journal.entries import FORMAT, Fork, Opening
from twin.journal.history import History
from twin.journal.storage import Journal
from twin.version import IDENTITY, Twin

RUN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")

read = History.read


def start(game: Any, context: Context, folder: Path | None = None, twin: Twin | None = None) -> Run:
    """A new run of a game, given by its name or import path, or as an object."""
    folder = folder or (context.out or context.runs_dir / new_name()).resolve()
    twin = twin or (read_twin(context.twin) if context.twin else IDENTITY)
    if exists(folder, context.journal_url):
        raise BadInputError(f"{folder} already holds a run: continue it with `twin resume`, or choose another folder")
    if folder.is_file() or any(not path.name.startswith("journal.") for path in folder.glob("*")):
        raise BadInputError(f"{folder} exists and is not an empty folder")
    game = context.objects.get("game") if game is None else game
    if isinstance(game, str):
        if parts.is_import_path(game.strip()) and not game.strip().lower().startswith(GYM) and context.may_import:
            context = context.model_copy(update={"imports": context.imports | {"game": game.strip()}})
    elif game is not None:
        own = {"imports": context.imports | {"game": parts.NO_PATH}, "objects": context.objects | {"game": game}}
        context = context.model_copy(update=own)
    given = context.model_dump(include={*GAME_SETTINGS, "card"})
    return begin(open_game(game, **given, allow_import=context.may_import), twin, context, folder)


def begin(game: Game, twin: Twin, context: Context, folder: Path) -> Run:
    """Opens the game, and the journal with it."""
    run = Run(Journal(folder, context.journal_url), game, context.supplied())
    try:
        settings, words = context.stored(), prompts.wording(context.prompts, context.manual)
        context.part("author")  # so that one that cannot be loaded leaves no run behind
        _make(folder)
        with run.locked(), uninterrupted() if context.competition else nullcontext():  # it opens only once
            first, levels = game.open()
            if run.history.last:
                raise BadInputError(f"{folder} already holds a run")
            about = game.info.id, list(game.info.baselines), levels, settings, game.session(), first
            manual = asdict(game.info.manual) if game.info.manual else None
            with run.history.atomic():
                run.history.record(Opening(FORMAT, *about, release(), words.fingerprint, context.owner, manual))
                if context.player in PLAYERS_WITH_A_TWIN:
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
    forked = Run(Journal(folder, run.journal.url), supplied=run.supplied)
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
