"""Sweeps, comparisons and scorecards as tables."""

import shlex
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Column, Table

from twin.evals.submitting import Scorecard
from twin.evals.sweeps.comparison import Comparison
from twin.evals.sweeps.results import Played, Sweep, grouped, mean, spread


def print_sweep(sweep: Sweep, totals_only: bool) -> None:
    if not totals_only:
        by_game = grouped(sweep.games, lambda game: game.game_id)
        _print_table(["game", "status", "levels", "actions", "score", "dollars"], map(_row, by_game.values()))
        for game in sweep.games:
            if game.status in ("error", "blocked"):
                print(f"{game.game_id}, seed {game.seed}: {_printable(game.reason)}")
    seeds = len(sweep.score_per_seed)
    statuses = ", ".join(f"{count} {status}" for status, count in sweep.statuses.items())
    print(f"Score {_score(sweep.score, sweep.score_spread)}" + f" over {seeds} seeds" * (seeds > 1), end=": ")
    print(f"{_count(sweep.levels_completed)} of {_count(sweep.levels)} levels in {_count(sweep.actions)} actions")
    print(f"{statuses}; {sweep.tokens:,} tokens, ${sweep.dollars:.2f}")
    if sweep.official_score is not None:
        print(f"Official score {sweep.official_score:.2f} on scorecard {sweep.scorecard}")
    print(f"Next: twin report {shlex.quote(str(sweep.folder))}")


def print_comparison(comparison: Comparison, totals_only: bool) -> None:
    if not totals_only:
        rows = (
            [
                pair.game_id,
                f"{_count(pair.before.levels_completed)} -> {_count(pair.after.levels_completed)}",
                f"{_count(pair.before.actions)} -> {_count(pair.after.actions)}",
                f"{_score(pair.before.score)} -> {_score(pair.after.score)}",
                _score(pair.difference, sign="+"),
            ]
            for pair in comparison.games
        )
        _print_table(["game", "levels", "actions", "score", "difference"], rows)
    change = _score(comparison.difference, comparison.standard_error, sign="+")
    print(f"Score {_score(comparison.before)} -> {_score(comparison.after)} ({change})", end=" ")
    print(f"over {len(comparison.games)} games: {comparison.better} better, {comparison.worse} worse")
    if comparison.left_out:
        which = len(comparison.left_out) if totals_only else _printable(", ".join(comparison.left_out))
        print(f"Left out, as only one sweep played them: {which}")


def print_scorecard(card: Scorecard) -> None:
    rows = ([game.game_id, _count(game.actions), _score(game.local_score), _score(game.score)] for game in card.games)
    _print_table(["game", "actions", "local score", "official score"], rows)
    for game in card.games:
        if game.fault:
            print(f"{game.game_id}: {_printable(game.fault)}")
    print(f"Official score {card.score:.2f} on scorecard {_printable(card.scorecard)}, tagged as a replay")


def _row(seeds: list[Played]) -> list[str]:
    scores, dollars = [game.score for game in seeds], mean(game.spent.dollars for game in seeds)
    return [
        seeds[0].game_id,
        "/".join(dict.fromkeys(game.status for game in seeds)),
        f"{_count(mean(game.levels_completed for game in seeds))}/{seeds[0].levels}",
        _count(mean(game.actions for game in seeds)),
        _score(mean(scores), spread(scores)),
        _score(dollars),
    ]


def _print_table(headings: list[str], rows: Iterable[list[str]]) -> None:
    numbers = (Column(heading, justify="right") for heading in headings[1:])
    table = Table(Column(headings[0], overflow="fold"), *numbers, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(_printable, row))
    Console(markup=False, highlight=False, emoji=False).print(table)


def _score(value: float | None, error: float | None = None, sign: str = "") -> str:
    return "-" if value is None else f"{value:{sign}.2f}" + ("" if error is None else f" ± {error:.2f}")


def _count(value: float | None) -> str:
    return f"{value or 0:,.1f}".removesuffix(".0")


def _printable(text: str) -> str:
    """A game's own error could hold a terminal's control codes."""
    return "".join(character if character.isprintable() else " " for character in text)
