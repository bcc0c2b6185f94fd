"""How far a comparison is from holding. Each gap is 0 where it holds, and otherwise more."""

import math
from collections.abc import Collection, Iterable, Sized
from typing import Any

import numpy as np

NUMBERS = (int, float, np.integer)
SETS = (set, frozenset)
MAX_NEIGHBOURS = 32  # in a larger collection, the nearest item is not looked for

noted: list[Any] = []  # what the goal's parts have looked at, since a caller last cleared this


def note[Value](value: Value) -> Value:
    noted.append(value)
    return value


def fraction(gap: float) -> float:
    """The same order within 0 to 1, so that coming closer to one part never outweighs meeting another."""
    return gap / (gap + 8)


def truth(value: Any) -> float:
    return 0 if value else 1


def falsity(value: Any) -> float:
    if not value:
        return 0
    if isinstance(value, Sized):
        return len(value)
    return abs(float(value)) if isinstance(value, NUMBERS) else 1


def equal(a: Any, b: Any) -> float:
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
        return int(np.count_nonzero(np.not_equal(a, b)))
    if a == b:
        return 0
    if isinstance(a, NUMBERS) and isinstance(b, NUMBERS):
        return abs(float(a) - float(b))
    if isinstance(a, SETS) and isinstance(b, SETS):
        return max(subset(a, b), subset(b, a))
    if _is_point(a) and _is_point(b):
        return _distance(a, b) or 1
    if isinstance(a, list | tuple | bytes | str) and isinstance(b, type(a)):
        return sum(_item_gap(p, q) for p, q in zip(a, b, strict=False)) + abs(len(a) - len(b)) or 1
    return 1


def at_most(a: Any, b: Any) -> float:
    if isinstance(a, SETS) and isinstance(b, SETS):
        return subset(a, b)
    if a <= b:
        return 0
    return float(a) - float(b) if isinstance(a, NUMBERS) else 1


def less(a: Any, b: Any) -> float:
    return 0 if a < b else at_most(a, b) + 1


def member(item: Any, collection: Any) -> float:
    return 0 if note(item) in collection else 1 + _nearness(item, collection)


def subset(a: Any, b: Any) -> float:
    missing = note(a - b)
    if not missing or not _is_point(next(iter(missing))):
        return len(missing)
    spare = b - a
    if len(missing) * len(spare) > MAX_NEIGHBOURS:
        return len(missing) * 1.5
    return len(missing) + sum([_nearness(item, spare) for item in missing]) / 2


def selection(candidates: Iterable[tuple[Any, float]], wanted: Collection[Any]) -> float:
    """For `[item for ... if test] == wanted`, given every item with the gap of its test."""
    left, total = list(candidates), 0.0
    for want in wanted:
        gaps = [equal(item, want) + fraction(gap) for item, gap in left]
        if gaps:
            # Several near misses are better than one, which only a soft minimum shows.
            soft = -math.log2(sum([2.0 ** -min(int(gap), 99) for gap in gaps]))
            total += min(gaps) + 3 * max(soft, 0)
            del left[gaps.index(min(gaps))]
        else:
            total += 1 + (abs(want) if isinstance(want, int) else 0)
    return total + sum(gap == 0 for _, gap in left) / 2


def _item_gap(a: Any, b: Any) -> float:
    """Numbers in a sequence are more often colours than amounts, so they only match or differ."""
    if a == b:
        return 0
    if _is_point(a) and _is_point(b):
        return 1 + fraction(_distance(a, b))
    return equal(a, b) if isinstance(a, list | tuple | bytes | str) else 1


def _nearness(item: Any, others: Any) -> float:
    if not _is_point(item) or not isinstance(others, Collection) or len(others) > MAX_NEIGHBOURS:
        return 0
    y, x = item
    try:
        return fraction(min([abs(y - v) + abs(x - u) for v, u in others], default=0))
    except (TypeError, ValueError):  # not all of them are points
        return 0


def _is_point(value: Any) -> bool:
    return type(value) is tuple and len(value) == 2 and isinstance(value[0], NUMBERS) and isinstance(value[1], NUMBERS)


def _distance(a: Any, b: Any) -> int:
    return abs(int(a[0]) - int(b[0])) + abs(int(a[1]) - int(b[1]))
