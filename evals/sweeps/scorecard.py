"""The scorecard that the runs of an online sweep share. Its cookies are kept apart, and only while it is open."""

import json
import os
from contextlib import closing, suppress
from pathlib import Path

from twin.errors import BadInputError, StopRunError
from twin.evals.sweeps.folders import COOKIES, Setup, runs_in
from twin.games import cards
from twin.journal.storage import Journal

GIVEN_TWIN_TAG = "given-twin"


def open_card(setup: Setup, folder: Path) -> cards.Card:
    """The sweep's card with its cookies, opened if it has none yet."""
    if setup.card is None:
        tags = ["twin", GIVEN_TWIN_TAG] if setup.settings["twin"] else ["twin"]
        setup.card = cards.open_card(tags, competition=setup.settings["competition"])
    if "cookies" in setup.card:  # a new card, or one stored in format 1
        with open(folder / COOKIES, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            json.dump(setup.card["cookies"], file)
        setup.card = cards.without_cookies(setup.card)
        setup.save(folder)
    try:
        return setup.card | {"cookies": json.loads((folder / COOKIES).read_bytes())}
    except (OSError, ValueError):
        raise BadInputError(f"the scorecard cannot be reached, as {folder / COOKIES} is missing or damaged") from None


def close_card(setup: Setup, folder: Path) -> float:
    """The service gives the score only once, so it is saved at once."""
    if setup.official_score is None:
        final = cards.close_card(open_card(setup, folder))
        setup.official_score, setup.official_games = float(final.get("score", 0)), len(final.get("environments", ()))
        setup.finished = True
        setup.save(folder)
        _forget_cookies(folder)
    return setup.official_score


def _forget_cookies(folder: Path) -> None:
    (folder / COOKIES).unlink()
    for run in runs_in(folder):
        with suppress(BadInputError, StopRunError), closing(Journal(run)) as journal:
            if journal.secrets():
                journal.keep_secrets({})
