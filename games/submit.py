"""Replays finished runs onto an official scorecard, mistakes included."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

from twin.errors import BadInputError, StopRunError
from twin.games.answers import same_outcome
from twin.games.base import GameInfo
from twin.games.cards import close_card, open_card, score_of
from twin.games.folders import find, unknown_game
from twin.games.online import OnlineGame
from twin.games.service import Service
from twin.log import Log

TAGS = ("twin", "replay")


@dataclass(frozen=True)
class Replayed:
    game_id: str
    actions: int  # those that the service answered
    score: float | None  # the service's
    fault: str | None  # why the replay ended before the log did


@dataclass(frozen=True)
class Submission:
    card_id: str
    score: float
    games: tuple[Replayed, ...]


def submit(plays: Sequence[tuple[str, Log]], competition: bool = False) -> Submission:
    """A game whose frames part from its log gets no further action, and the other games go on."""
    ids = _checked_ids(plays)
    card = open_card(TAGS, competition)
    replays = []
    for game_id, (_, log) in zip(ids, plays, strict=True):
        game = OnlineGame(GameInfo(game_id), card=card)
        try:
            replays.append((game, *_replay(game, log)))
        finally:
            game.close(finished=False)
    scorecard = close_card(card)
    games = (Replayed(game.info.id, sent, score_of(scorecard, game.guid), fault) for game, sent, fault in replays)
    return Submission(card["card_id"], float(scorecard.get("score", 0)), tuple(games))


def _checked_ids(plays: Sequence[tuple[str, Log]]) -> list[str]:
    """Everything that can be refused is, before a scorecard is opened."""
    if not plays:
        raise BadInputError("there is no run to submit")
    with closing(Service()) as service:
        offered = service.games()
    ids: list[str] = []
    for name, log in plays:
        listing = find(name, offered)
        if listing is None:
            raise unknown_game(name, offered)
        if not log:
            raise BadInputError(f"the run of {listing.id} has no frames")
        if listing.id in ids:
            raise BadInputError(f"{listing.id} is given twice, and a scorecard would keep only its better run")
        ids.append(listing.id)
    return ids


def _replay(game: OnlineGame, log: Log) -> tuple[int, str | None]:
    seen = []
    try:
        seen.append(game.open()[0])
        while same_outcome(seen[-1], log[len(seen) - 1]):
            if len(seen) == len(log):
                return len(seen) - 1, None
            seen.append(game.act(log[len(seen)].action, seen))
    except StopRunError as error:
        return max(len(seen) - 1, 0), error.reason
    return len(seen) - 1, f"the service's frame after {len(seen) - 1} actions differs from the run's"
