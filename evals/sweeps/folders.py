"""A sweep's folder, and the record in it of which runs it has. That record holds no figure of any run."""

import hashlib
import json
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, Field

from twin.errors import BadInputError, StopRunError
from twin.evals.sweeps.jobs import Cutoff, Job, Played, read_if_begun
from twin.games.base import GameInfo
from twin.journal.copies import write_whole
from twin.journal.storage import FILENAME as JOURNAL

FORMAT = 2
SETUP, RESULTS, TABLE, LOCK = "setup.json", "sweep.json", "sweep.csv", "sweep.lock"
COOKIES = ".cookies.json"
OWN_FILES = (RESULTS, TABLE, LOCK, COOKIES, "measurements.json", "report.html")


class Setup(BaseModel):
    model_config = ConfigDict(extra="forbid")  # so that a user's own setup.json is never taken for one

    format: int = FORMAT
    id: str = Field(default_factory=lambda: secrets.token_hex(6), description="Names its runs on a server.")
    settings: dict[str, Any] = Field(description="Those that all of its runs must share to be one experiment.")
    jobs: list[Job] = []
    finished: bool = False
    card: dict[str, Any] | None = Field(None, description="An online sweep's scorecard, without its cookies.")
    official_score: float | None = None
    official_games: int | None = Field(None, description="How many games the service averaged over.")

    @classmethod
    def read(cls, folder: Path) -> "Setup | None":
        """Its jobs include any run in the folder that it does not list, unless that repeats a game and seed."""
        setup = cls.read_as_saved(folder)
        if setup:
            for job in setup.jobs:
                job.folder = folder.resolve() / job.folder.name
            if setup.format == 1:
                setup.jobs = _jobs_of_format_1(folder.resolve())
            setup._adopt_runs(folder.resolve())
        return setup

    @classmethod
    def read_as_saved(cls, folder: Path) -> "Setup | None":
        try:
            fields = json.loads((folder / SETUP).read_bytes())
            is_newer = fields["format"] > FORMAT
            setup = None if is_newer else cls.model_validate({**fields, "id": fields["id"]})
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, LookupError, RecursionError, TypeError, ValueError):
            raise BadInputError(f"{folder / SETUP} is not a file that a sweep wrote") from None
        if is_newer:
            raise BadInputError(f"{folder} has format {fields['format']}, from a newer Twin; this one reads {FORMAT}")
        return setup

    def save(self, folder: Path) -> None:
        self.format = FORMAT
        write_whole(folder / SETUP, self.model_dump_json(indent=2).encode())

    def enlist(self, games: Sequence[GameInfo], seeds: range, folder: Path, blind: bool) -> list[Job]:
        """A job for each game and seed, added if it is new. `blind` keeps the games' names out of their paths."""
        known = {(job.game_id, job.seed): job for job in self.jobs}
        taken = {job.folder.name.lower() for job in self.jobs}
        numbered = (f"run-{number}" for number in count(1))
        wanted = [(game, seed) for seed in seeds for game in games]
        for game, seed in wanted:
            if (game.id, seed) not in known:
                own_name = name = game.slug if seed == seeds[0] else f"{game.slug}+seed{seed}"
                if blind or name.lower() in taken:
                    name = next(free for free in numbered if free not in taken and not (folder / free).exists())
                    with suppress(OSError):  # the link is a convenience, and Windows may refuse it
                        (folder / own_name).symlink_to(name, target_is_directory=True)
                taken.add(name.lower())
                known[game.id, seed] = Job.of(game, seed, folder / name)
                self.jobs.append(known[game.id, seed])
        return [known[game.id, seed] for game, seed in wanted]

    def _adopt_runs(self, folder: Path) -> None:
        """A run cannot be hidden by taking it off the list. Forks and copies repeat a run, so they do not count."""
        listed, known = {job.folder for job in self.jobs}, {(job.game_id, job.seed) for job in self.jobs}
        for run in runs_in(folder):
            with suppress(BadInputError, StopRunError):
                if run not in listed and (history := read_if_begun(run)) and not history.standing.fork_of:
                    game = Played.of(history)
                    if (game.game_id, game.seed) not in known:
                        known.add((game.game_id, game.seed))
                        self.jobs.append(_job_of(game, run))


def is_sweep(folder: Path) -> bool:
    return (folder / SETUP).is_file() and not (folder / JOURNAL).exists()


def runs_in(folder: Path) -> list[Path]:
    """The runs directly inside a folder, each once, however many links lead to it."""
    return sorted({journal.parent.resolve() for journal in folder.glob(f"*/{JOURNAL}")})


def default_folder(runs_dir: Path, command: Any) -> Path:
    """That of the same command, if it did not finish. Otherwise a new one, so that old results never pass as new."""
    name = hashlib.sha256(json.dumps(command, sort_keys=True).encode()).hexdigest()[:6]
    folders = (runs_dir / f"sweep-{name}-{number}" for number in count(1))
    return next(folder for folder in folders if not ((setup := Setup.read_as_saved(folder)) and setup.finished))


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Holds the folder against a second sweep."""
    lock = FileLock(folder / LOCK)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        raise BadInputError(f"another sweep is running in {folder}") from None
    except OSError as error:
        raise BadInputError(f"cannot make the sweep's folder {folder}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def opened(folder: Path, settings: dict[str, Any]) -> Iterator[Setup]:
    """Locks the folder. The setup is the one found there, unless nothing was played under it."""
    if not Setup.read_as_saved(folder):
        _require_nothing_to_lose(folder)
    with locked(folder):
        setup = Setup.read(folder)
        if not (setup and (setup.card or setup.settings.get("server") or runs_in(folder))):
            setup = Setup(settings=settings)
        yield setup


def _require_nothing_to_lose(folder: Path) -> None:
    if (folder / JOURNAL).exists() or runs_in(folder):
        raise BadInputError(f"{folder} holds runs that are no part of a sweep: choose another folder")
    for path in (folder / name for name in OWN_FILES):
        if path.exists() and path.stat().st_size:
            raise BadInputError(f"a sweep would overwrite {path}: choose another folder")


def _jobs_of_format_1(folder: Path) -> list[Job]:
    """Only its results listed the games that never opened, and why they did not."""
    try:
        games = [Played.model_validate(game) for game in json.loads((folder / RESULTS).read_bytes())["games"]]
    except (OSError, LookupError, RecursionError, TypeError, ValueError):
        return []
    jobs = []
    for game in games:
        name = game.game_id if game.seed == games[0].seed else f"{game.game_id}+seed{game.seed}"
        jobs.append(job := _job_of(game, folder / Path(name).name))
        if game.status == "error" and not job.opened:
            job.cutoff = Cutoff(status="error", reason=game.reason, entries=0)
        elif game.status == "error" and (now := job.standing()).status == "waiting" and now.head == game.head:
            job.cut_off("error", game.reason)
    return jobs


def _job_of(game: Played, folder: Path) -> Job:
    scored, opened = game.score is not None, game.run is not None
    return Job(game_id=game.game_id, seed=game.seed, folder=folder, levels=game.levels, scored=scored, opened=opened)
