"""`twin submit` and `twin close`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from twin.cli.options import Json


def submit(
    folders: Annotated[list[Path], Argument(metavar="RUN|DIR...", help="Folders of finished runs, or of sweeps.")],
    competition: Annotated[bool, Option("--competition", help="Open the scorecard in competition mode.")] = False,
    as_json: Json = False,
) -> None:
    """Replay finished runs onto an official scorecard. Exits 1 if a replay ends early."""
    from twin.cli.tables import print_scorecard
    from twin.evals import submitting

    card = submitting.submit(folders, competition)
    if as_json:
        print(card.model_dump_json(indent=2))
    else:
        print_scorecard(card)
    raise Exit(int(any(game.fault for game in card.games)))


def close(folder: Annotated[Path, Argument(metavar="DIR", help="A sweep's folder.")], as_json: Json = False) -> None:
    """Close the scorecard of an online sweep that did not finish."""
    from twin.evals import submitting

    card, score = submitting.close(folder)
    line = f"Official score {score:.2f} on scorecard {card}"
    print(json.dumps({"scorecard": card, "official_score": score}) if as_json else line)
