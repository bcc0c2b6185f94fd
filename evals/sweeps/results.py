"""A sweep's results. They are derived from its journals whenever they are read, and its files are only copies."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from pydantic import BaseModel, Field

from twin.errors import BadInputError
from twin.evals.sweeps.folders import FORMAT, RESULTS, TABLE, Setup, is_sweep, locked
from twin.evals.sweeps.jobs import Played as Played
from twin.journal.copies import write_whole
from twin.journal.result import Result

COLUMNS = ("game_id", "seed", "status", "score", "levels_completed", "levels", "actions", "predicted_exactly")
NEVER_MIXED = {"release": "releases", "prompts": "prompts", "starting_twin": "given twins", "player": "players"}
COMPETITION_RULE = "In competition mode the service averages over all of its games, and one not played counts as 0."


class Totals(BaseModel):
    """All that may be shown of a held-out set. With several seeds, the score and counts are means over seeds."""

    format: int = FORMAT
    score: float | None = Field(description="The mean over games that have baselines. None while a run is waiting.")
    score_spread: float | None = Field(description="The sample standard deviation of the score over seeds.")
    score_per_seed: dict[int, float | None]
    levels_completed: int | float
    levels: int | float
    actions: int | float
    runs: int
    statuses: dict[str, int]
    tokens: int = Field(description="Over all seeds, as are dollars and seconds.")
    dollars: float
    seconds: float
    mixed: list[str] = Field([], description="What differs between runs that were resumed outside the sweep.")
    given_twins: int = Field(0, description="Runs with a twin that was handed in.")
    helped: int = Field(0, description="Runs in which a person sent the author a hint.")
    folder: Path
    scorecard: str | None = None
    competition: bool = False
    official_score: float | None = Field(None, description="The ARC service's score, once the scorecard is closed.")
    official_games: int | None = Field(None, description="How many games that score is a mean over.")

    def notes(self) -> list[str]:
        """What a reader must know before trusting the score. No sentence names a game."""
        notes = []
        if waiting := self.statuses.get("waiting"):
            notes.append(f"There is no score yet: {waiting} of {self.runs} runs are waiting.")
        if self.mixed:
            notes.append(f"This is not one experiment: its runs had different {' and '.join(self.mixed)}.")
        if self.given_twins:
            notes.append(f"{self.given_twins} of {self.runs} runs had a twin that was handed in.")
        if self.helped:
            notes.append(f"A person sent hints in {self.helped} of {self.runs} runs.")
        if self.competition and self.official_score is not None and self.official_games != self.runs:
            counted = f" It has {self.official_games}, and the sweep played {self.runs}." if self.official_games else ""
            notes.append(COMPETITION_RULE + counted)
        return notes


class Sweep(Totals):
    games: list[Played]

    @classmethod
    def of(cls, games: list[Played], folder: Path, setup: Setup | None = None) -> "Sweep":
        """Every game weighs the same, however many seeds it has."""
        by_game, by_seed = grouped(games, lambda game: game.game_id).values(), grouped(games, lambda game: game.seed)
        has_score = all(game.status != "waiting" for game in games)
        scores = {seed: mean(game.score for game in played) if has_score else None for seed, played in by_seed.items()}
        counts = {}
        for name in ("levels_completed", "levels", "actions"):
            total = sum(fmean(getattr(game, name) for game in seeds) for seeds in by_game)
            counts[name] = round(total) if len(by_seed) == 1 else total
        card = setup.card if setup and setup.card else {}
        return cls(
            score=mean(mean(game.score for game in seeds) for seeds in by_game) if has_score else None,
            score_spread=spread(score for seed, score in scores.items() if len(by_seed[seed]) == len(by_game)),
            score_per_seed=scores,
            **counts,
            runs=len(games),
            statuses={status: len(alike) for status, alike in grouped(games, lambda game: game.status).items()},
            tokens=sum(map(tokens, games)),
            dollars=sum(game.spent.dollars or 0 for game in games),
            seconds=round(sum(game.seconds for game in games), 3),
            mixed=[plural for name, plural in NEVER_MIXED.items() if len(values_of(games, name)) > 1],
            given_twins=sum(game.starting_twin is not None for game in games),
            helped=sum(game.helped for game in games),
            folder=folder,
            scorecard=card.get("card_id"),
            competition=card.get("competition", False),
            official_score=setup.official_score if setup else None,
            official_games=setup.official_games if setup else None,
            games=games,
        )

    @classmethod
    def read(cls, path: Path | str) -> "Sweep":
        """As its runs stand now. The path of its sweep.json stands for its folder."""
        folder = Path(path).parent if Path(path).name == RESULTS else Path(path)
        setup = Setup.read(folder)
        if setup is None:
            raise BadInputError(f"{folder} is not a sweep's folder: it has no setup.json")
        if not setup.jobs:
            raise BadInputError(f"the sweep in {folder} has no results yet: none of its games has started")
        return cls.of([job.standing() for job in setup.jobs], folder.resolve(), setup)

    def totals(self) -> Totals:
        return Totals.model_validate(self.model_dump(exclude={"games"}))

    def to_csv(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow([*COLUMNS, "tokens", "dollars", "seconds", "reason"])
        for game in self.games:
            cells = [getattr(game, name) for name in COLUMNS]
            writer.writerow(map(_inert, [*cells, tokens(game), game.spent.dollars, game.seconds, game.reason]))
        return text.getvalue()

    def save(self) -> None:
        write(self.folder / RESULTS, self.model_dump_json(indent=2))
        write(self.folder / TABLE, self.to_csv())


def refresh(folder: Path) -> None:
    """Rewrites the copies, if the folder is a sweep that is not in play and not of an earlier format."""
    with suppress(BadInputError, OSError):
        if is_sweep(folder) and (setup := Setup.read_as_saved(folder)) and setup.format == FORMAT:
            with locked(folder):
                Sweep.read(folder).save()


def values_of(games: Iterable[Played], name: str) -> set[str]:
    """Every value that a field has had in the runs that began. A run joins several with +."""
    return {value for game in games if game.head for value in (getattr(game, name) or "").split("+")}


def tokens(result: Result) -> int:
    return result.spent.input + result.spent.output


def grouped[Key](games: Iterable[Played], key: Callable[[Played], Key]) -> dict[Key, list[Played]]:
    groups = defaultdict(list)
    for game in games:
        groups[key(game)].append(game)
    return dict(groups)


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def spread(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return stdev(known) if len(known) > 1 else None


def write(path: Path, text: str) -> None:
    write_whole(path, text.encode(errors="replace"))


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that begins like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
