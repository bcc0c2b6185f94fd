"""Puts finished runs on an official scorecard, and ends a sweep's own."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, Field

from twin.errors import BadInputError
from twin.evals.sweeps.folders import Setup, is_sweep, locked
from twin.evals.sweeps.results import Sweep
from twin.evals.sweeps.scorecard import close_card
from twin.graph import runs
from twin.journal.history import History
from twin.journal.result import result_of


class Submitted(BaseModel):
    game_id: str
    run: Path
    actions: int = Field(description="Those that the service answered.")
    score: float | None = Field(description="The service's.")
    local_score: float | None
    fault: str | None = Field(description="Why the replay ended before the run did.")


class Scorecard(BaseModel):
    scorecard: str
    score: float
    competition: bool = False
    games: list[Submitted]


def submit(folders: Path | str | Sequence[Path | str], competition: bool = False) -> Scorecard:
    """Replays runs, or the runs of sweeps, onto one new scorecard tagged as a replay."""
    from twin.games.submit import submit as replay

    given = [folders] if isinstance(folders, Path | str) else folders
    histories = [_finished(run) for folder in given for run in _runs_in(Path(folder))]
    card = replay([(history.opening.game_id, history.log) for history in histories], competition)
    games = [
        Submitted(**vars(game), run=history.journal.folder, local_score=result_of(history).score)
        for game, history in zip(card.games, histories, strict=True)
    ]
    return Scorecard(scorecard=card.card_id, score=card.score, competition=competition, games=games)


def close(folder: Path | str) -> tuple[str, float]:
    """Closes the scorecard of an online sweep whose games did not all finish: its id, and the official score."""
    folder = Path(folder)
    if not is_sweep(folder):
        raise BadInputError(f"{folder} is not a sweep's folder")
    with locked(folder):
        setup = Setup.read(folder)
        if not (setup and setup.card):
            raise BadInputError(f"the sweep in {folder} has no scorecard")
        card_id, score = setup.card["card_id"], close_card(setup, folder)
        if setup.jobs:
            Sweep.read(folder).save()
    return card_id, score


def _runs_in(folder: Path) -> list[Path]:
    """Of a sweep, the first seed: to pick each game's best would overstate the score."""
    if not (setup := Setup.read(folder)):
        return [folder]
    first_seed = min((job.seed for job in setup.jobs), default=0)
    return [job.folder for job in setup.jobs if job.seed == first_seed]


def _finished(folder: Path) -> History:
    history = runs.read(folder)
    if origin := history.standing.fork_of:
        raise BadInputError(f"{folder} is a fork of {origin}, so it leaves out actions that were taken")
    if not history.standing.stop:
        raise BadInputError(f"{folder} has not finished: continue it with `twin resume`")
    result = result_of(history)
    if result.starting_twin:
        raise BadInputError(f"{folder} was handed a twin ({result.starting_twin}), so its score is not the agent's own")
    if result.helped:
        raise BadInputError(f"a person sent hints to the author of {folder}, so its score is not the agent's own")
    return history
