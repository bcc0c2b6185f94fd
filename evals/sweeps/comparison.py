"""Two sweeps, game by game."""

from math import sqrt
from pathlib import Path

from pydantic import BaseModel, Field

from twin.errors import BadInputError
from twin.evals.sweeps.results import Played, Sweep, grouped, mean, spread


class Figures(BaseModel):
    """Means over seeds."""

    score: float | None
    levels_completed: float | None
    actions: float | None

    @classmethod
    def of(cls, seeds: list[Played]) -> "Figures":
        return cls(**{name: mean(getattr(game, name) for game in seeds) for name in cls.model_fields})


class Pair(BaseModel):
    game_id: str
    before: Figures
    after: Figures
    difference: float | None


class Comparison(BaseModel):
    """Scores are means over the games that both sweeps played and scored."""

    before: float | None
    after: float | None
    difference: float | None
    standard_error: float | None = Field(description="Of the difference, paired by game.")
    better: int
    worse: int
    games: list[Pair]
    left_out: list[str] = Field(description="Games that only one of the sweeps played.")


def compare(before: Sweep | Path | str, after: Sweep | Path | str) -> Comparison:
    old, new = _by_game(before), _by_game(after)
    pairs = [_pair(game, old[game], new[game]) for game in old if game in new]
    if not pairs:
        raise BadInputError("the two sweeps have no game in common")
    scored = [pair for pair in pairs if pair.difference is not None]
    differences = [pair.difference or 0 for pair in scored]
    deviation = spread(differences)
    return Comparison(
        before=mean(pair.before.score for pair in scored),
        after=mean(pair.after.score for pair in scored),
        difference=mean(differences),
        standard_error=None if deviation is None else deviation / sqrt(len(scored)),
        better=sum(difference > 0 for difference in differences),
        worse=sum(difference < 0 for difference in differences),
        games=pairs,
        left_out=sorted(old.keys() ^ new.keys()),
    )


def _by_game(given: Sweep | Path | str) -> dict[str, Figures]:
    games = (given if isinstance(given, Sweep) else Sweep.read(given)).games
    return {name: Figures.of(seeds) for name, seeds in grouped(games, lambda game: game.game_id).items()}


def _pair(game_id: str, before: Figures, after: Figures) -> Pair:
    difference = None if before.score is None or after.score is None else after.score - before.score
    return Pair(game_id=game_id, before=before, after=after, difference=difference)
