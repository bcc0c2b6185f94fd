"""Folders of games in the toolkit's layout: a `metadata.json` beside each game's source."""

import difflib
import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from twin.errors import BadInputError
from twin.games.base import GameInfo
from twin.games.baselines import true_baselines

PRACTICE = Path(__file__).parent / "practice"
GAME_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,79}")  # safe as a folder's name and in a URL


@dataclass(frozen=True)
class Listing:
    """A game's metadata. A game that the service lists has no folder."""

    id: str
    baselines: tuple[int, ...]  # as listed, which may not be baselines at all
    class_name: str
    date: str
    folder: Path | None = None

    @classmethod
    def of(cls, metadata: Any, folder: Path | None = None) -> "Listing":
        game_id = metadata.get("game_id") if isinstance(metadata, dict) else None
        if not (isinstance(game_id, str) and GAME_ID.fullmatch(game_id)):
            raise ValueError("game_id must be a name of letters, digits, '-', '_' and '.'")
        baselines = metadata.get("baseline_actions") or []
        if not (isinstance(baselines, list) and all(type(count) is int and count >= 0 for count in baselines)):
            raise ValueError("baseline_actions must be a list of whole numbers")
        stem = game_id.partition("-")[0][:4]
        class_name = metadata.get("class_name") or stem[0].upper() + stem[1:]
        if not (isinstance(class_name, str) and class_name.isidentifier()):
            raise ValueError("class_name must be a Python name")
        return cls(game_id, tuple(baselines), class_name, str(metadata.get("date_downloaded") or ""), folder)

    @property
    def name(self) -> str:
        """The id without its version."""
        return self.id.partition("-")[0]

    @property
    def info(self) -> GameInfo:
        """As far as it is known without running the game."""
        return GameInfo(self.id, true_baselines(self.baselines))

    def source(self) -> Path:
        wanted = f"{self.class_name}.py".lower()
        for path in sorted(self.folder.iterdir()) if self.folder else ():
            if path.name.lower() == wanted:
                return path
        raise FileNotFoundError(f"there is no {wanted} beside its metadata.json")


def cache_dir() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "twin"


def scan(folder: Path) -> tuple[list[Listing], dict[Path, str]]:
    """The games under a folder, and what is wrong with each metadata file that cannot be used."""
    listings, broken = [], {}
    for path in sorted(folder.rglob("metadata.json", case_sensitive=False)):
        try:
            listings.append(Listing.of(json.loads(path.read_bytes()), path.parent))
        except (OSError, ValueError, RecursionError) as error:
            broken[path] = f"{path} is broken: {error}"
    return listings, broken


def find(name: str, listings: Iterable[Listing]) -> Listing | None:
    """The game with this full id, or else the newest version with this name."""
    wanted = name.lower()
    matches = [listing for listing in listings if wanted in (listing.id.lower(), listing.name.lower())]
    return max(matches, key=lambda listing: (listing.id.lower() == wanted, listing.date), default=None)


def require_one_folder(chosen: Listing, listings: Iterable[Listing]) -> None:
    """Folders with one id and one date may hold different games, and nothing says which is meant."""
    same = [
        str(other.folder) for other in listings if (other.id.lower(), other.date) == (chosen.id.lower(), chosen.date)
    ]
    if len(same) > 1:
        under = os.path.commonpath(same)
        names = ", ".join(os.path.relpath(folder, under) for folder in same)
        raise BadInputError(
            f"{len(same)} folders under {under} hold a game {chosen.id} of the same date: {names}; "
            "give one of them as the games folder"
        )


def collection_root(folder: Path, games_dir: Path | None) -> Path:
    """The folder that holds `environment_files`, from which the toolkit is run; or else the games folder."""
    for path in (folder.absolute(), folder.resolve()):
        for parent in path.parents:
            if parent.name == "environment_files":
                return parent.parent
    return Path(games_dir or folder).expanduser().absolute()


def near_names(name: str, listings: Iterable[Listing]) -> list[str]:
    """Where only the version is wrong, the full ids of the versions that exist."""
    stem, listings = name.lower().partition("-")[0], list(listings)
    versions = sorted({listing.id for listing in listings if listing.name.lower() == stem})
    return versions or difflib.get_close_matches(stem, {listing.name.lower() for listing in listings}, cutoff=0.5)


def unknown_game(name: str, listings: list[Listing]) -> BadInputError:
    near, names = near_names(name[:80], listings), sorted({listing.name for listing in listings})
    listed = ", ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")
    hint = f"did you mean {' or '.join(near)}?" if near else f"the games are {listed or 'none'}"
    return BadInputError(f"there is no game {name[:80]!r}: {hint}")
