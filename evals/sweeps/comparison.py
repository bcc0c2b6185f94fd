"""Sweeps or runs side by side, game by game, as ratios to the first."""

from collections.abc import Sequence
from math import sqrt
from pathlib import Path

from pydantic import BaseModel, Field, computed_field

from twin.errors import BadInputError
from twin.evals.sweeps.folders import RESULTS, is_sweep, runs_in
from twin.evals.sweeps.jobs import read_if_begun
from twin.evals.sweeps.results import Played, Sweep, grouped, mean, spread, tokens
from twin.journal.result import Result

type Source = Sweep | Result | Path | str

COUNTS = ("levels_completed", "actions", "turns", "tokens", "dollars", "seconds")


class Figures(BaseModel):
    """Of one game, the means over its runs. In total, the sums of those, and the mean score."""

    score: float | None
    levels_completed: float | None
    actions: float | None
    turns: float | None = Field(description="The author's.")
    tokens: float | None
    dollars: float | None = Field(description="None where a model with no known price was called.")
    seconds: float | None
    ratios: dict[str, float | None] = Field({}, description="Of each count to the first's. None where that is 0.")
    difference: float | None = Field(None, description="The score, less the first's.")

    def set_against(self, first: "Figures") -> None:
        pairs = {name: (getattr(self, name), getattr(first, name)) for name in COUNTS}
        self.ratios = {name: own / base if base and own is not None else None for name, (own, base) in pairs.items()}
        self.difference = None if self.score is None or first.score is None else self.score - first.score


class Total(Figures):
    """Over the games that all played. The score is over those that all have a score for."""

    name: str
    standard_error: float | None = Field(description="Of the difference, paired by game.")
    scored_games: int
    better: int
    worse: int
    notes: list[str]


class Game(BaseModel):
    game_id: str
    sides: list[Figures] = Field(description="In the order of the totals.")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def before(self) -> Figures:
        return self.sides[0]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def after(self) -> Figures:
        return self.sides[-1]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def difference(self) -> float | None:
        return self.after.difference


class Comparison(BaseModel):
    """The fields from `before` to `worse` hold the score of the last against that of the first."""

    before: float | None
    after: float | None
    difference: float | None
    standard_error: float | None
    better: int
    worse: int
    totals: list[Total] = Field(description="One for each sweep or run, in the order given.")
    games: list[Game]
    left_out: list[str] = Field(description="Games that not all of them played.")


def compare(*sources: Source) -> Comparison:
    """Each source is a sweep, a run, or a folder of runs."""
    if not sources:
        raise BadInputError("there is nothing to compare")
    sweeps = [_as_sweep(source) for source in sources]
    by_game = [grouped(filter(_was_played, sweep.games), lambda run: run.game_id) for sweep in sweeps]
    common = [name for name in by_game[0] if all(name in side for side in by_game)]
    if not common:
        raise BadInputError("they have no game in common")
    games = [Game(game_id=name, sides=[_means(side[name]) for side in by_game]) for name in common]
    for game in games:
        for figures in game.sides:
            figures.set_against(game.before)
    names = _short_names([sweep.folder for sweep in sweeps])
    totals = [_total(games, side, names[side], sweep) for side, sweep in enumerate(sweeps)]
    for total in totals:
        total.set_against(totals[0])
    return Comparison(
        before=totals[0].score,
        after=totals[-1].score,
        **totals[-1].model_dump(include={"difference", "standard_error", "better", "worse"}),
        totals=totals,
        games=games,
        left_out=sorted({run.game_id for sweep in sweeps for run in sweep.games} - set(common)),
    )


def _as_sweep(source: Source) -> Sweep:
    if isinstance(source, Sweep):
        return source
    if isinstance(source, Result):
        return Sweep.of([Played.model_validate(dict(source))], source.run or Path(source.game_id))
    folder = Path(source).expanduser()
    if folder.name == RESULTS or is_sweep(folder):
        return Sweep.read(folder)
    if history := read_if_begun(folder):
        return Sweep.of([Played.of(history)], folder.resolve())
    runs = [Played.of(history) for history in map(read_if_begun, runs_in(folder)) if history]
    if originals := [run for run in runs if not run.fork_of]:  # a fork would count its origin's actions again
        return Sweep.of(originals, folder.resolve())
    raise BadInputError(f"{folder} is not a sweep, a run or a folder of runs")


def _was_played(run: Played) -> bool:
    """A game that failed to open was played, and lost. One that a sweep has not reached yet was not."""
    return bool(run.head) or run.status != "waiting"


def _means(runs: list[Played]) -> Figures:
    is_waiting = any(run.status == "waiting" for run in runs)
    is_unpriced = any(tokens(run) and run.spent.dollars is None for run in runs)
    return Figures(
        score=None if is_waiting else mean(run.score for run in runs),
        levels_completed=mean(run.levels_completed for run in runs),
        actions=mean(run.actions for run in runs),
        turns=mean(run.author_turns for run in runs),
        tokens=mean(map(tokens, runs)),
        dollars=None if is_unpriced else mean(run.spent.dollars or 0 for run in runs),
        seconds=mean(run.seconds for run in runs),
    )


def _total(games: list[Game], side: int, name: str, sweep: Sweep) -> Total:
    columns = {count: [getattr(game.sides[side], count) for game in games] for count in COUNTS}
    scored = [game.sides[side] for game in games if all(figures.score is not None for figures in game.sides)]
    differences = [figures.difference or 0 for figures in scored]
    deviation = spread(differences)
    return Total(
        name=name,
        score=mean(figures.score for figures in scored),
        **{count: None if None in values else sum(values) for count, values in columns.items()},
        standard_error=None if deviation is None else deviation / sqrt(len(scored)),
        scored_games=len(scored),
        better=sum(difference > 0 for difference in differences),
        worse=sum(difference < 0 for difference in differences),
        notes=sweep.notes(),
    )


def _short_names(folders: Sequence[Path]) -> list[str]:
    """The fewest last parts of the paths that tell them apart."""
    for length in range(1, max(len(folder.parts) for folder in folders)):
        names = [Path(*folder.parts[-length:]).as_posix() for folder in folders]
        if len(set(names)) == len(set(folders)):
            return names
    return [folder.as_posix() for folder in folders]
