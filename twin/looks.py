"""The facts that change only what is drawn: skins, step bars, mends and memorised cells.

They are stored with the twin's other facts. Their keys are JSON objects, which no key of a twin's own can be.
"""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from twin.tracing import Tracer

KINDS = ("skin", "bar", "mended", "memorised")


def is_look(stored_key: str, kind: str | None = None) -> bool:
    return stored_key.startswith("{" if kind is None else f'{{"{kind}"')


class Looks:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.tables: dict[str, dict[Any, Any]] = {kind: {} for kind in KINDS}
        self.skins: dict[tuple[Hashable, int, int], str] = self.tables["skin"]  # by key, height and width
        self.bars: dict[int, tuple[Any, ...]] = self.tables["bar"]  # by level
        self.mends: dict[tuple[int, int, int], tuple[Any, ...]] = self.tables["mended"]  # by entry, y and x
        self.memorised: dict[int, tuple[int, int, str]] = self.tables["memorised"]  # by entry: y, x and a sprite
        self.readable = False  # true while the twin draws, so that its rules cannot depend on any of this
        self.called: set[str] = set()  # which of `skin` and `step_bar` the twin has used
        self.level = 0  # that of the state being drawn
        self.used: float | None = None  # what `step_bar` was last given
        self.tracer: Tracer | None = None

    def open_to(self, function: str) -> None:
        if not self.readable:
            raise RuntimeError(f"{function}() works only while render draws: rules cannot depend on learned looks")
        self.called.add(function)


looks = Looks()  # a process holds one twin
