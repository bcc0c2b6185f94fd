"""From a game's name to a game. A name is only ever compared with known ids, so it cannot act as a path.

The HTTP client is imported where it is needed, since it is slow to load.
"""

import os
import re
from contextlib import closing
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from twin.errors import BadInputError, StopRunError
from twin.games.base import MAX_LEVELS, Game, GameInfo
from twin.games.folders import (
    GAME_ID,
    PRACTICE,
    Listing,
    cache_dir,
    collection_root,
    find,
    near_names,
    require_one_folder,
    scan,
    unknown_game,
)
from twin.games.local import LocalGame
from twin.games.own import IMPORT_PATH, imported, own_game
from twin.games.process import ARC, STEP_SECONDS, ProcessEngine

DEFAULT_GAME = "maze"
EPISODES = 20
GUSTS = Listing(
    "gusts-v1", (), "Gusts", ""
)  # a practice game with chance, and so with no baselines and in no default sweep
GYM, GYM_ID = "gym:", re.compile(r"([\w-]{1,80}/)?[\w.-]{1,120}", re.ASCII)
OFFICIAL_ID = re.compile(r"(?=.{0,3}[0-9])[a-z0-9]{4}(-[a-z0-9]+)?", re.IGNORECASE | re.ASCII)


def open_game(
    game: str | object | None,
    *,
    games_dir: Path | None = None,
    online: bool = False,
    competition: bool = False,
    card: dict[str, Any] | None = None,
    seed: int = 0,
    episodes: int = EPISODES,
    step_seconds: float = STEP_SECONDS,
    allow_import: bool = False,
) -> Game:
    """Takes no action. `competition` and `card` imply online.

    `game` is a name or a full id in any letter case, `gym:ID`, or an object. With `allow_import`, which must never be
    set for a server's callers, it may also be `package.module:name`.
    """
    if not 1 <= episodes <= MAX_LEVELS:
        raise BadInputError(f"episodes must be from 1 to {MAX_LEVELS:,}, not {episodes}")
    if not step_seconds > 0:
        raise BadInputError(f"step_seconds must be above 0, not {step_seconds}")
    online = online or competition or bool(card)
    game = DEFAULT_GAME if game is None else game.strip() if isinstance(game, str) else game
    if isinstance(game, str) and not (game.lower().startswith(GYM) or IMPORT_PATH.fullmatch(game)):
        if online:
            return _online(game, _read(games_dir)[0] if games_dir else [], competition, card)
        return _local(game, games_dir, seed, step_seconds)
    if online:
        raise BadInputError("only the service's own games can be played online")
    if not isinstance(game, str):
        return own_game(game, None, seed, episodes)
    if game.lower().startswith(GYM):
        return _gym(game[len(GYM) :], seed, episodes, step_seconds)
    if not allow_import:
        raise BadInputError(f"there is no game {game[:80]!r}: an import path is not allowed here")
    return own_game(imported(game), game, seed, episodes)


def list_games(games_dir: Path | None = None, online: bool = False) -> list[str]:
    """Full ids: the service's games, a folder's, or with neither the practice games."""
    listings, broken = (_offered(), {}) if online else _read(games_dir or PRACTICE)
    if broken:
        raise BadInputError(next(iter(broken.values())))
    return sorted({listing.id for listing in listings})


def _local(name: str, games_dir: Path | None, seed: int, step_seconds: float) -> Game:
    listings, broken = _read(games_dir) if games_dir else ([], {})
    practice = [*scan(PRACTICE)[0], GUSTS]
    listing = find(name, listings) or find(name, practice)
    if listing is None and games_dir:
        raise _not_in_folder(name, listings + practice, broken)
    if listing is GUSTS:
        return LocalGame(GUSTS.info, partial(ProcessEngine, "twin.games.practice.gusts", step_seconds), seed=seed)
    listing = listing or _downloaded(name, practice)
    require_one_folder(listing, listings)
    try:
        source = listing.source()
    except OSError as error:
        raise BadInputError(f"game {listing.id} fails to load: {error}") from error
    where = {"source": str(source.absolute()), "root": str(collection_root(source.parent, games_dir))}
    load = partial(ProcessEngine, ARC, step_seconds, class_name=listing.class_name, **where)
    return LocalGame(GameInfo(listing.id, listing.baselines), load, seed=seed)


def _gym(name: str, seed: int, episodes: int, step_seconds: float) -> Game:
    if not GYM_ID.fullmatch(name):
        raise BadInputError(f"{name[:80]!r} is not the id of a Gymnasium environment: write gym:ID, with no module")
    if not find_spec("gymnasium"):
        raise BadInputError("a Gymnasium environment needs the gym extra: install twin[gym]")
    load = partial(ProcessEngine, "twin.games.gym.episodes", step_seconds, name=name)
    return LocalGame(GameInfo(GYM + name), load, seed=seed, episodes=episodes)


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
        raise _not_offered(name, offered)
    copy = find(listing.id, local + scan(PRACTICE)[0] + _cached())
    return OnlineGame(GameInfo(listing.id, listing.baselines or (copy.baselines if copy else ())), competition, card)


def _not_offered(name: str, known: list[Listing]) -> BadInputError:
    unknown = unknown_game(name, known)
    if os.environ.get("ARC_API_KEY", "").strip():
        return unknown
    return BadInputError(f"an anonymous key gets only some of the games, so set ARC_API_KEY; without it {unknown}")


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
    raise _not_offered(name, practice + cached + offered)
