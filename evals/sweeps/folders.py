"""A sweep's folder, and the record in it that lets the same command go on where it stopped."""

import hashlib
import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, ValidationError

from twin.errors import BadInputError
from twin.evals.sweeps.results import FORMAT, write
from twin.journal.storage import FILENAME as JOURNAL

FILENAME = "setup.json"


class Setup(BaseModel):
    format: int = FORMAT
    id: str = Field(default_factory=lambda: secrets.token_hex(6), description="Names its runs on a server.")
    settings: dict[str, Any] = Field(description="Those that all of its runs must share to be one experiment.")
    finished: bool = False
    card: dict[str, Any] | None = None
    official_score: float | None = None

    @classmethod
    def read(cls, folder: Path) -> "Setup | None":
        try:
            found = cls.model_validate_json((folder / FILENAME).read_text(encoding="utf-8-sig"))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValidationError, UnicodeError):
            raise BadInputError(f"{folder / FILENAME} is not a file that a sweep wrote") from None
        if found.format > FORMAT:
            raise BadInputError(f"{folder} has format {found.format}, from a newer Twin; this one reads {FORMAT}")
        return found

    def save(self, folder: Path) -> None:
        write(folder / FILENAME, self.model_dump_json(indent=2))

    def close_card(self, folder: Path) -> float:
        """The service gives the score only once, so it is saved at once."""
        from twin.games.cards import close_card

        assert self.card
        if self.official_score is None:
            self.official_score, self.finished = float(close_card(self.card).get("score", 0)), True
            self.save(folder)
        return self.official_score


def default_folder(runs_dir: Path, command: Any) -> Path:
    """That of the same command, if it was interrupted. Otherwise a new one, so that old results never pass as new."""
    name = hashlib.sha256(json.dumps(command, sort_keys=True).encode()).hexdigest()[:6]
    folders = (runs_dir / f"sweep-{name}-{number}" for number in count(1))
    return next(folder for folder in folders if not ((setup := Setup.read(folder)) and setup.finished))


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Holds the folder against a second sweep."""
    lock = FileLock(folder / "sweep.lock")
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
    if not (folder / FILENAME).exists() and any([*folder.glob(JOURNAL), *folder.glob(f"*/{JOURNAL}")]):
        raise BadInputError(f"{folder} holds runs that are no part of a sweep: choose another folder")
    with locked(folder):
        setup = Setup.read(folder)
        if not (setup and (setup.card or setup.settings["server"] or any(folder.glob(f"*/{JOURNAL}")))):
            setup = Setup(settings=settings)  # nothing was played
        for name, was in setup.settings.items():
            if was != settings.get(name, was):
                raise BadInputError(f"{folder} holds a sweep with {name} {was}, not {settings[name]}: choose another")
        setup.finished = False
        setup.save(folder)
        yield setup
