"""Progress on standard error: the board in colour on a terminal, and plain lines elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.text import Text

from twin.frames import PALETTE, SIZE, Grid, unpack

PLAIN_SECONDS = 2

type Event = dict[str, Any]


@contextmanager
def progress_view() -> Iterator[Callable[[Event], None]]:
    console = Console(stderr=True)
    if not console.is_terminal or console.is_dumb_terminal:
        yield _plain_lines()
        return
    latest: Event = {}

    def draw() -> RenderableType:
        if not latest:
            return Text("Starting")
        stride = 1 if console.height > SIZE // 2 + 1 and console.width >= SIZE else 2
        return Group(board(unpack(latest["frame"])[0][::stride, ::stride]), Text(status_line(latest)))

    with Live(get_renderable=draw, console=console, refresh_per_second=10, redirect_stdout=False):
        yield latest.update


def board(grid: Grid) -> Text:
    """Two rows of cells to a line, as the halves of a block."""
    text = Text(no_wrap=True)
    for upper, lower in zip(grid[::2].tolist(), grid[1::2].tolist(), strict=True):
        for top, bottom in zip(upper, lower, strict=True):
            text.append("▀", f"{PALETTE[top]} on {PALETTE[bottom]}")
        text.append("\n")
    return text[:-1]


def status_line(event: Event) -> str:
    level = min(event["level"] + 1, event["levels"])
    cost = f"${event['dollars']:.2f}" + (f", {event['tokens']:,} tokens" if event["tokens"] else "")
    return f"{event['node']:<14} level {level}/{event['levels']}  {event['actions']} actions  {cost}"


def _plain_lines() -> Callable[[Event], None]:
    """A line for each new level, and otherwise one every few seconds."""
    level, printed = -1, 0.0

    def show(event: Event) -> None:
        nonlocal level, printed
        if event["level"] != level or time.monotonic() - printed > PLAIN_SECONDS:
            level, printed = event["level"], time.monotonic()
            print(status_line(event), file=sys.stderr)

    return show
