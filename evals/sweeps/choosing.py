"""From the names that a user gave to a sweep's games."""

from pathlib import Path

from twin.games.base import GameInfo
from twin.games.catalog import GUSTS, GYM, list_games, open_game
from twin.games.folders import PRACTICE, Listing, find, scan, unknown_game


def choose_games(names: list[str], games_dir: Path | None, online: bool) -> list[GameInfo]:
    """With no names, all that there are. Runs no listed game's code, so that a broken game fails alone."""
    ids = list_games(games_dir, online and not games_dir) if not names else []
    local = scan(games_dir.expanduser())[0] if games_dir else scan(PRACTICE)[0]
    chosen = []
    for name in [name.strip() for name in names] or ids:
        if not online and (listing := find(name, local)):
            chosen.append(listing.info)
        else:
            game = open_game(name, games_dir=games_dir, online=online, allow_import=True)
            chosen.append(game.info)
            game.close(finished=False)
    return list(dict.fromkeys(chosen))


def choose_among(names: list[str], offered: list[Listing]) -> list[GameInfo]:
    """Games that no server lists, such as Gymnasium's, are left for the server to find."""
    chosen = []
    for name in map(str.strip, names):
        if listing := find(name, offered) or find(name, [GUSTS]):
            chosen.append(listing.info)
        elif name.lower().startswith(GYM):
            chosen.append(GameInfo(GYM + name[len(GYM) :]))
        else:
            raise unknown_game(name, offered)
    return list(dict.fromkeys(chosen))
