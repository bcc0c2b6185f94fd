"""Scorecards on the ARC service. A card is JSON that can pass between processes. It holds cookies, but no key."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any
from urllib.parse import quote

from twin.errors import BadInputError
from twin.games.service import RefusedError, Service, ServiceError

type Card = dict[str, Any]
type Scorecard = dict[str, Any]

GONE = "has expired, was closed, or belongs to another ARC_API_KEY (the service closes one after 15 idle minutes)"


def open_card(tags: Sequence[str] = ("twin",), competition: bool = False) -> Card:
    # The toolkit's server takes any value of `competition_mode`, even false, as true.
    body = {"tags": list(tags)} | ({"competition_mode": True} if competition else {})
    with closing(Service()) as service:
        reply = service.json("/api/scorecard/open", body)
        if not (isinstance(reply, dict) and isinstance(reply.get("card_id"), str)):
            raise ServiceError(f"{service.address} opened no scorecard")
        where = {"service": service.address, "cookies": service.cookies}
        return {"version": 1, "card_id": reply["card_id"], "competition": competition, **where}


def close_card(card: Card) -> Scorecard:
    """The service's final scorecard: `score`, and `environments` with each game's `id`, `score` and `runs`."""
    with closing(Service()) as service:
        join(service, card)
        return _scorecard(service, card, "/api/scorecard/close", {"card_id": card["card_id"]})


def without_cookies(card: Card) -> Card:
    """What may be shown of a card."""
    return {name: value for name, value in card.items() if name != "cookies"}


def join(service: Service, card: Card) -> None:
    """Takes on the card's cookies, which lead to the machine that holds it."""
    if not (card.get("version") == 1 and isinstance(card.get("card_id"), str) and "cookies" in card):
        raise BadInputError("this is not a card from open_card")
    if card.get("service") != service.address:
        raise BadInputError(f"the scorecard is at {card.get('service')!r:.100}, but ARC_BASE_URL is {service.address}")
    service.adopt(card["cookies"])


def read_card(service: Service, card: Card) -> Scorecard | None:
    """None for a card in competition mode, which cannot be read while it is open."""
    try:
        return _scorecard(service, card, f"/api/scorecard/{quote(card['card_id'], safe='')}", None)
    except RefusedError as error:
        if error.code != 403:
            raise
        return None


def runs_of(scorecard: Scorecard, guid: str) -> list[dict[str, Any]]:
    runs = (run for game in scorecard.get("environments", ()) for run in game.get("runs", ()))
    return [run for run in runs if run.get("guid") == guid]


def actions_of(scorecard: Scorecard, guid: str) -> int | None:
    runs = runs_of(scorecard, guid)
    return sum(run["actions"] for run in runs) if runs else None


def score_of(scorecard: Scorecard, guid: str) -> float | None:
    return max((float(run["score"]) for run in runs_of(scorecard, guid)), default=None)


def _scorecard(service: Service, card: Card, path: str, body: dict[str, Any] | None) -> Scorecard:
    try:
        reply = service.json(path, body)
    except RefusedError as error:
        if error.code == 404:
            raise ServiceError(f"scorecard {card['card_id']} {GONE}") from error
        raise
    if not isinstance(reply, dict):
        raise ServiceError(f"{service.address} sent a scorecard that is malformed")
    return {name: value for name, value in reply.items() if name != "api_key"}
