"""From a game's name to a game. A name is only ever compared with known ids, so it cannot act as a path.

The engine and the HTTP client are imported where they are needed, since both are slow to load.
"""

import os
import re
from contextlib import closing
from pathlib import Path
from typing import Any

from twin.errors import BadInputError, StopRunError
from twin.games.base import Game, GameInfo
from twin.games.folders import GAME_ID, PRACTICE, Listing, cache_dir, find, near_names, scan, unknown_game

DEFAULT_GAME = "maze"
OFFICIAL_ID = re.compile(r"(?=.{0,3}[0-9])[a-z0-9]{4}(-[a-z0-9]+)?", re.IGNORECASE | re.ASCII)


def open_game(
    name: str | None,
    *,
    games_dir: Path | None = None,
    online: bool = False,
    competition: bool = False,
    card: dict[str, Any] | None = None,
    seed: int = 0,
) -> Game:
    """Resolves a name or a full id, in any letter case, and takes no action. `competition` and `card` imply online."""
    name = DEFAULT_GAME if name is None else name.strip()
    listings, broken = _read(games_dir) if games_dir else ([], {})
    practice = scan(PRACTICE)[0]
    if online or competition or card:
        return _online(name, listings + practice, competition, card)
    listing = find(name, listings) or find(name, practice)
    if listing is None and games_dir:
        raise _not_in_folder(name, listings + practice, broken)

    from twin.games.local import LocalGame

    return LocalGame(listing or _downloaded(name, practice), seed)


def list_games(games_dir: Path | None = None, online: bool = False) -> list[str]:
    """Full ids: the service's games, a folder's, or with neither the practice games."""
    listings, broken = (_offered(), {}) if online else _read(games_dir or PRACTICE)
    if broken:
        raise BadInputError(next(iter(broken.values())))
    return sorted({listing.id for listing in listings})


def _read(games_dir: Path) -> tuple[list[Listing], dict[Path, str]]:
    folder = Path(games_dir).expanduser()
    if not folder.is_dir():
        raise BadInputError(f"the games folder {folder} {'is a file' if folder.exists() else 'does not exist'}")
    listings, broken = scan(folder)
    if not listings and not broken:
        raise BadInputError(f"the games folder {folder} holds no game: there is no metadata.json under it")
    return listings, broken


def _not_in_folder(name: str, listings: list[Listing], broken: dict[Path, str]) -> BadInputError:
    for path, fault in broken.items():
        if name.lower().partition("-")[0] in (part.lower() for part in path.parts[-3:]):
            return BadInputError(fault)
    return BadInputError("; ".join([str(unknown_game(name, listings)), *list(broken.values())[:1]]))


def _offered() -> list[Listing]:
    from twin.games.service import Service

    try:
        with closing(Service()) as service:
            return service.games()
    except StopRunError as error:
        raise BadInputError(f"cannot list the service's games: {error}") from error


def _online(name: str, local: list[Listing], competition: bool, card: dict[str, Any] | None) -> Game:
    """A service may keep its baselines to itself. A local copy of the same version has them."""
    from twin.games.online import OnlineGame

    offered = _offered()
    listing = find(name, offered)
    if listing is None:
        raise unknown_game(name, offered)
    copy = find(listing.id, local + _cached())
    return OnlineGame(GameInfo(listing.id, listing.baselines or (copy.baselines if copy else ())), competition, card)


def _cached() -> list[Listing]:
    return scan(cache_dir() / "games")[0]


def _downloaded(name: str, practice: list[Listing]) -> Listing:
    """Only what looks like one of the official ids is asked of the official service."""
    cached = _cached()
    if listing := find(name, cached):
        return listing
    if not (GAME_ID if os.environ.get("ARC_BASE_URL") else OFFICIAL_ID).fullmatch(name):
        raise unknown_game(name, practice + cached)

    from twin.games.download import download
    from twin.games.service import Service

    try:
        with closing(Service()) as service:
            offered = service.games()
            if listing := find(name, offered):
                return download(service, listing)
    except (StopRunError, OSError) as error:
        near = near_names(name, practice + cached)
        hint = f"; did you mean {' or '.join(near)}?" if near else ""
        raise BadInputError(f"game {name!r} is not on this machine and cannot be downloaded: {error}{hint}") from error
    raise unknown_game(name, practice + cached + offered)
