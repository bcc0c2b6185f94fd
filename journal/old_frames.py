"""The older part of a long log, whose frames stay in the journal until someone looks at them."""

from collections.abc import Callable
from contextlib import closing
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from twin.journal.storage import PAGE, Journal
from twin.log import Transition

type Pages = Callable[[int], dict[int, Transition]]


class OldTransition(Transition):
    __slots__ = ("_pages", "_seq")
    _pages: Pages
    _seq: int

    def __init__(self, whole: Transition, pages: Pages, seq: int) -> None:
        fields = {name: getattr(whole, name) for name in ("level", "cleared", "digest")}
        fields |= {name: _shared(getattr(whole, name)) for name in ("action", "phase", "available")}
        for name, value in (fields | {"_pages": pages, "_seq": seq}).items():
            object.__setattr__(self, name, value)

    def __getattr__(self, name: str) -> Any:
        if name not in ("packed_frame", "packed_animation"):
            raise AttributeError(name)
        return getattr(self._pages(self._seq // PAGE)[self._seq], name)


def pages_of(journal: Journal) -> Pages:
    return lru_cache(maxsize=2)(partial(_page, journal.folder, journal.url))


def _page(folder: Path, url: str | None, number: int) -> dict[int, Transition]:
    """On a connection of its own, since a log outlives its journal's and is read by other threads."""
    with closing(Journal(folder, url)) as journal:
        entries = islice(journal.read(number * PAGE), PAGE)
        return {e.seq: Transition.from_json(e.body["transition"]) for e in entries if e.kind == "answer"}


@lru_cache(maxsize=8192, typed=True)
def _shared(value: Any) -> Any:
    return value
