"""How much an untried action is likely to teach, from what similar actions have taught so far."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Self

import numpy as np

from twin.authors.builtin.rules.base import Board, grid_of
from twin.authors.builtin.sight import Topics
from twin.frames import CELLS, COLOURS
from twin.kit import Obj

WIN, DISCOVERY, PROGRESS, NEW_GROUND, NEW_BOARD, CHANGE = 3.0, 0.6, 0.3, 0.1, 0.05, 0.02  # what an action can gain
TRUST = 0.2  # how many tries a wider topic's record is worth
FRESH = 2.0  # the bonus for a topic never tried
CARRIED_DEPTH = 2  # narrower topics are of no use on another level
SHAPE_DOUBT = 2  # a dead click says this much more of its own shape than of clicks at large


class Curiosity:
    """Keeps tries and gains for every prefix of an action's topics. A narrow topic starts from the wider one's rate."""

    def __init__(self, first: Board, earlier: Self | None) -> None:
        self.record: dict[Topics, tuple[float, float]] = {}
        self.winning: set[Topics] = set(earlier.winning) if earlier else set()
        self.last: Topics = ()
        self.clicks: Counter[tuple[object, bool]] = Counter()  # by shape, and whether they did anything
        self.boards_at_tries: dict[Topics, Counter[Obj]] = {}  # the objects on the board at each try
        self.deaths: Counter[object] = Counter()
        self.surprises: Counter[int] = Counter()  # surprises and animations, by hash
        self.colours_seen = np.zeros((CELLS, COLOURS), bool)
        self.colours_seen[np.arange(CELLS), grid_of(first).ravel()] = True
        for topics, (tries, gain) in earlier.record.items() if earlier else ():
            if len(topics) <= CARRIED_DEPTH:
                self.record[topics] = 1, min(gain / tries + 0.02, 1)
        self.record |= dict.fromkeys(self.winning, (1, WIN))

    def gain(self, expected: Board | None, seen: Board, new: bool) -> float:
        """A surprise is worth less each time that the same colours give way to the same others."""
        cells = np.arange(CELLS), grid_of(seen).ravel()
        plain = NEW_GROUND if not self.colours_seen[cells].all() else NEW_BOARD if new else CHANGE
        self.colours_seen[cells] = True
        if not new or expected is None or expected[:CELLS] == seen[:CELLS]:
            return plain
        old, now = grid_of(expected).astype(int), grid_of(seen)
        oddity = hash(np.unique((old * COLOURS + now)[old != now]).tobytes())
        self.surprises[oddity] += 1
        return max(DISCOVERY / self.surprises[oddity], plain)

    def note(self, topics: Topics, gain: float, lost: bool = False, present: Sequence[Obj] = ()) -> None:
        self.boards_at_tries.setdefault(topics, Counter()).update(present)
        self.deaths[_site(topics)] += lost
        self._add(topics, 1, gain)
        if gain > NEW_GROUND:  # what a sprite has done to a tile shows only as it leaves
            self._add(self.last[:1], 0, gain / 2)
        self.last = topics

    def _add(self, topics: Topics, tries: int, gain: float) -> None:
        for depth in range(1, len(topics) + 1):
            tried, total = self.record.get(topics[:depth], (0, 0))
            self.record[topics[:depth]] = tried + tries, total + gain

    def note_win(self, topics: Topics) -> None:
        """A button wins only where it did. A colour that was touched or clicked may win anywhere."""
        kind = topics[0]
        self.winning.add(topics[: CARRIED_DEPTH if isinstance(kind, tuple) and kind[0] == "button" else 1])

    def note_click(self, topics: Topics, live: bool) -> None:
        self.clicks.update([(None, live), (_outline(topics[1]), live)])

    def faith(self, topics: Topics | None = None) -> float:
        """The share of clicks that have done something: on things of the same shape in any colour, or on anything."""
        outline = topics and _outline(topics[1])
        live = self.clicks[outline, True] + 1
        return live / (live + self.clicks[outline, False] * (SHAPE_DOUBT if topics else 1))

    def danger(self, topics: Topics) -> int:
        """How often the game has been lost in the same place."""
        return self.deaths[_site(topics)]

    def stir(self, shown: Board) -> float:
        """The gain of an action that changes nothing, but shows something on the way."""
        self.surprises[hash(shown)] += 1
        return PROGRESS if self.surprises[hash(shown)] == 1 else CHANGE

    def interest(self, topics: Topics, present: Sequence[Obj] = ()) -> float:
        """What has been tried before, on another stage (a number), or among the same objects, fades."""
        rate, tries = 1.0, 0.0
        for depth in range(1, len(topics) + 1):
            if not (known := self.record.get(topics[:depth])):
                return rate * FRESH / (tries if isinstance(topics[depth - 1], int) else 1)
            tries = max(known[0], 1)
            rate = (known[1] + TRUST * rate) / (known[0] + TRUST)
        company = self.boards_at_tries.get(topics)
        return rate / (1 + min(company[thing] for thing in present) if company is not None and present else tries)


@lru_cache(maxsize=1024)
def _outline(look: Hashable) -> str:
    return re.sub("[0-9a-f]", "#", str(look))


def _site(topics: Topics) -> object:
    return topics[-2] if isinstance(topics[-1], int) else topics[-1]
