"""Progress on standard error: bars on a terminal, and a line for each finished game elsewhere."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from twin.evals.playing import Listener
from twin.evals.sweeps.results import Played

type Shown = Literal["games", "totals", "nothing"]


class Bars:
    def __init__(self, names: list[str], shown: Shown) -> None:
        self._console = Console(stderr=True, quiet=shown == "nothing", markup=False, highlight=False, soft_wrap=True)
        self._names_games, self._total = shown == "games", len(names)
        self._done: set[str] = set()
        live = self._console.is_terminal and not self._console.is_dumb_terminal
        name, note = (TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[note]}"))
        columns = name, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), note
        self.view = Progress(*columns, console=self._console, transient=True, disable=not live, redirect_stdout=False)
        self._overall = self.view.add_task("games", total=self._total, note="")

    def say(self, line: str) -> None:
        self._console.print(line)

    @contextmanager
    def playing(self, name: str) -> Iterator[Listener]:
        bar = self.view.add_task(name, total=None, note="", visible=self._names_games)

        def show(event: dict[str, Any]) -> None:
            note = f"{event['actions']} actions"
            if event["dollars"]:
                note += f", ${event['dollars']:.2f}"
            self.view.update(bar, completed=event["level"], total=event["levels"], note=note)

        try:
            yield show
        finally:
            self.view.remove_task(bar)

    def finished(self, name: str, game: Played, quietly: bool = False) -> None:
        self._done.add(name)
        self.view.update(self._overall, completed=len(self._done))
        outcome = f"{name}: {game.status}, {game.levels_completed} of {game.levels} levels in {game.actions} actions"
        if not quietly and (self._names_games or self.view.disable):
            self.say(f"[{len(self._done)}/{self._total}] {outcome if self._names_games else 'done'}")
