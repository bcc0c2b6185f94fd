"""Sweeps, comparisons, measurements and scorecards as tables."""

import shlex
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

from twin.evals.metrics.figures import PAPER_CORRELATION
from twin.evals.metrics.figures import Figures as Measured
from twin.evals.submitting import Scorecard
from twin.evals.sweeps.comparison import COUNTS, Comparison, Figures
from twin.evals.sweeps.results import COMPETITION_RULE, Played, Sweep, Totals, grouped, mean, spread

HEADINGS = ("levels", "actions", "turns", "tokens", "dollars", "seconds")  # of a comparison's counts
WIDEST = 200  # columns, for output that is not a terminal's


def print_sweep(sweep: Sweep, totals_only: bool) -> None:
    if not totals_only:
        by_game = grouped(sweep.games, lambda game: game.game_id)
        _print_table(["game", "status", "levels", "actions", "score", "dollars"], map(_row, by_game.values()))
        for game in sweep.games:
            if game.status in ("error", "blocked") or (game.status == "budget" and not game.head):
                print(_printable(f"{game.game_id}, seed {game.seed}: {game.reason}"))
    print_totals(sweep)
    waiting = [game.run for game in sweep.games if game.status == "waiting" and game.author.endswith("external")]
    for run in waiting:
        print(f"Waiting for an author: twin tool {shlex.quote(str(run))}")
    if not waiting:
        print(f"Next: twin report {shlex.quote(str(sweep.folder))}")


def print_totals(totals: Totals) -> None:
    score = "" if totals.score is None else f"Score {_score(totals.score, totals.score_spread)}"
    if (seeds := len(totals.score_per_seed)) > 1:
        score = f"{score or 'Means'} over {seeds} seeds"
    levels = f"{_count(totals.levels_completed)} of {_count(totals.levels)} levels"
    progress = f"{levels} in {_count(totals.actions)} actions"
    print(f"{score}: {progress}" if score else progress)
    statuses = ", ".join(f"{count} {status}" for status, count in totals.statuses.items())
    print(f"{statuses}; {totals.tokens:,} tokens, ${totals.dollars:.2f}, {totals.seconds:,.1f} s in all")
    if totals.official_score is not None:
        print(f"Official score {totals.official_score:.2f} on scorecard {_printable(totals.scorecard or '')}")
    for note in totals.notes():
        print(note)


def print_comparison(comparison: Comparison, totals_only: bool) -> None:
    first, *others = totals = comparison.totals
    groups: list[tuple[str, Sequence[Any]]] = [
        (game.game_id, game.sides) for game in comparison.games if not totals_only
    ]
    groups.append(("total", totals))
    rows = [
        [title if place == 0 else "", totals[place].name, *_compared(figures, is_first=place == 0)]
        for title, sides in groups
        for place, figures in enumerate(sides)
    ]
    _print_table(["game", "", *HEADINGS, "score"], rows)
    for total in others if first.scored_games else ():
        change = _score(total.difference, total.standard_error, sign="+")
        print(f"Score {_score(first.score)} -> {_score(total.score)} ({change}) over {total.scored_games}", end=" ")
        which = f", in {_printable(total.name)}" if len(others) > 1 else ""
        print(f"games: {total.better} better, {total.worse} worse{which}")
    for total in totals:
        for note in total.notes:
            print(f"{_printable(total.name)}: {note}")
    if comparison.left_out:
        which = str(len(comparison.left_out)) if totals_only else _printable(", ".join(comparison.left_out))
        print(f"Left out, as not all played them: {which}")


def print_figures(figures: Measured, correlation: float | None) -> None:
    rows = [
        [title, str(share), f"{share.count:,} / {share.of:,}" if share.count or share.of else "", paper]
        for title, share, paper in figures.table()
    ]
    rows.append(["Goal precision with plan success, over games", _score(correlation), "", str(PAPER_CORRELATION)])
    _print_table(["figure", "here", "counts", "the paper"], rows)


def print_scorecard(card: Scorecard) -> None:
    rows = ([game.game_id, _count(game.actions), _score(game.local_score), _score(game.score)] for game in card.games)
    _print_table(["game", "actions", "local score", "official score"], rows)
    for game in card.games:
        if game.fault:
            print(f"{game.game_id}: {_printable(game.fault)}")
    print(f"Official score {card.score:.2f} on scorecard {_printable(card.scorecard)}, tagged as a replay")
    if card.competition:
        print(COMPETITION_RULE)


def _compared(figures: Figures, is_first: bool) -> list[str]:
    cells = []
    for name in COUNTS:
        value, ratio = getattr(figures, name), figures.ratios[name]
        cell = _score(value) if name == "dollars" else _count(value)
        cells.append(cell if is_first or ratio is None else f"{cell} (x{ratio:.2f})")
    change = "" if is_first or figures.difference is None else f" ({figures.difference:+.2f})"
    return [*cells, _score(figures.score) + change]


def _row(seeds: list[Played]) -> list[str]:
    scores, dollars = [game.score for game in seeds], mean(game.spent.dollars for game in seeds)
    is_waiting = any(game.status == "waiting" for game in seeds)
    return [
        seeds[0].game_id,
        "/".join(dict.fromkeys(game.status for game in seeds)),
        f"{_count(mean(game.levels_completed for game in seeds))}/{seeds[0].levels}",
        _count(mean(game.actions for game in seeds)),
        "-" if is_waiting else _score(mean(scores), spread(scores)),
        _score(dollars),
    ]


def _print_table(headings: list[str], rows: Iterable[list[str]]) -> None:
    numbers = (Column(heading, justify="right", overflow="fold") for heading in headings[1:])
    table = Table(Column(headings[0], overflow="fold"), *numbers, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(_printable, row))
    Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else WIDEST).print(table)


def _score(value: float | None, error: float | None = None, sign: str = "") -> str:
    return "-" if value is None else f"{value:{sign}.2f}" + ("" if error is None else f" ± {error:.2f}")


def _count(value: float | None) -> str:
    return f"{value or 0:,.1f}".removesuffix(".0")


def _printable(text: str) -> str:
    """A game's own error could hold a terminal's control codes."""
    return "".join(character if character.isprintable() else " " for character in text)
