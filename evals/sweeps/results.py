"""A sweep's results, and their files."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from twin.errors import BadInputError
from twin.journal.result import Result

FORMAT = 1
FILENAME = "sweep.json"
COLUMNS = ("game_id", "seed", "status", "score", "levels_completed", "levels", "actions", "predicted_exactly")


class Played(Result):
    seed: int = 0


class Totals(BaseModel):
    """All that may be shown of a held-out set. With several seeds, the counts are means over seeds."""

    format: int = FORMAT
    score: float | None = Field(description="The mean over games that have baselines. A game that failed counts.")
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
    folder: Path
    scorecard: str | None = None
    official_score: float | None = Field(None, description="The ARC service's score, once the scorecard is closed.")


class Sweep(Totals):
    games: list[Played]

    @classmethod
    def of(cls, games: list[Played], folder: Path) -> "Sweep":
        seeds = grouped(games, lambda game: game.seed)
        scores = {seed: mean(game.score for game in played) for seed, played in seeds.items()}
        counts = {name: sum(getattr(g, name) for g in games) for name in ("levels_completed", "levels", "actions")}
        return cls(
            score=mean(scores.values()),
            score_spread=spread(scores.values()),
            score_per_seed=scores,
            **(counts if len(seeds) == 1 else {name: count / len(seeds) for name, count in counts.items()}),
            runs=len(games),
            statuses={status: len(alike) for status, alike in grouped(games, lambda game: game.status).items()},
            tokens=sum(map(tokens, games)),
            dollars=sum(game.spent.dollars or 0 for game in games),
            seconds=round(sum(game.seconds for game in games), 3),
            folder=folder,
            games=games,
        )

    @classmethod
    def read(cls, path: Path | str) -> "Sweep":
        """From a sweep's folder, or its sweep.json."""
        file = Path(path) / FILENAME if Path(path).is_dir() else Path(path)
        try:
            found = cls.model_validate_json(file.read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise BadInputError(f"cannot read the sweep {file}: {error.strerror}") from None
        except (ValidationError, UnicodeError):
            raise BadInputError(f"{file} is not a sweep's results") from None
        if found.format > FORMAT:
            raise BadInputError(f"{file} has format {found.format}, from a newer Twin; this one reads {FORMAT}")
        return found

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
        write(self.folder / FILENAME, self.model_dump_json(indent=2))
        write(self.folder / "sweep.csv", self.to_csv())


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
    draft = path.with_name(f".{path.name}.draft")
    draft.write_text(text, encoding="utf-8", errors="replace", newline="")
    draft.replace(path)


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that begins like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
