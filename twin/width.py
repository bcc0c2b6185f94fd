"""Novelty, for width-based search: whether a state has a part, or a pair of parts, that no earlier one had."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from twin.frames import SIZE

MAX_PAIRED_PARTS = 24
MAX_BITS = 8192  # more parts than this share bits, so that a state costs no more as the search goes on
MAX_REMEMBERED = 50_000


class Novelty:
    def __init__(self, first_key: Hashable) -> None:
        self._usual = {part for place, value in _places(first_key) for part in _parts(value, place)}
        self._numbers: dict[Hashable, int] = {}
        self._remembered: dict[Hashable, tuple[int, ...]] = {}
        # For each stage, and each part seen in it, the parts that it has been seen with, as bits.
        self._seen_with: defaultdict[int, dict[int, int]] = defaultdict(dict)

    def see(self, key: Hashable, stage: int) -> int:
        """0 if the key has a part that is new at this stage, 1 if it has a new pair, and otherwise 2."""
        parts: list[int] = []
        for placed in _places(key):
            numbers = self._remembered.get(placed)
            parts += self._number(placed) if numbers is None else numbers
        bits = 0
        if len(parts) <= MAX_PAIRED_PARTS:
            for part in parts:
                bits |= 1 << part % MAX_BITS
        seen_with, staleness = self._seen_with[stage], 2
        for part in parts:
            others = seen_with.get(part)
            if others is None:
                seen_with[part], staleness = bits, 0
            elif others | bits != others:
                seen_with[part], staleness = others | bits, min(staleness, 1)
        return staleness

    def _number(self, placed: tuple[Hashable, Any]) -> tuple[int, ...]:
        if len(self._remembered) > MAX_REMEMBERED:
            self._remembered.clear()
        unusual = (part for part in _parts(placed[1], placed[0]) if part not in self._usual)
        numbers = tuple(self._numbers.setdefault(part, len(self._numbers)) for part in unusual)
        self._remembered[placed] = numbers
        return numbers


def _places(key: Any) -> Any:
    if isinstance(key, tuple):
        return enumerate(key)
    if isinstance(key, bytes) and key and len(key) % SIZE == 0:  # a grid, by rows
        return enumerate(map(bytes, np.frombuffer(key, np.uint8).reshape(SIZE, -1)))
    return [(0, key)]


def _parts(value: Any, place: Hashable) -> Iterator[Hashable]:
    if isinstance(value, frozenset):
        yield place, len(value)
        yield from ((place, item, True) for item in value)
    elif isinstance(value, tuple) and not (len(value) == 2 and isinstance(value[0], int)):  # a point stays whole
        yield from (((place, index), item) for index, item in enumerate(value))
    else:
        yield place, value
