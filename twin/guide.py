"""What steers the searches that are not exact: the twin's `heuristic`, or progress that the harness derives."""

import linecache
import math
from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from twin import gaps
from twin.contract import FILENAME, Hook, Simulator, State
from twin.counters import Step, fields_of, replaced
from twin.goal_parts import GoalParts
from twin.space import Path

FAR = 1e6  # the gap of a state that the measure fails on
SCATTER = 32  # cells from the centre that count as much as one more item
MAX_REMEMBERED = 100_000


class Reading(NamedTuple):
    """The goal's parts in one state."""

    gap: float
    view: int  # a hash of what the parts looked at


class Guide:
    """A gap is lower nearer the goal, and infinite where the twin says that there is no way on."""

    def __init__(
        self, twin: Simulator, target: Hook | None, steps: Sequence[Step], wins: Sequence[tuple[State, State]]
    ) -> None:
        """`steps` are samples from this level. `wins` are the first and last states of earlier ones."""
        self.nearest: tuple[float, State, Path] | None = None
        self._goal = target or twin.goal_reached
        self._heuristic = None if target else twin.hooks.get("heuristic")
        self._measure: Hook | None = None
        self._remembered: dict[Hashable, Reading] = {}
        self._inputs: Hook | None = None
        self._last: tuple[State, Reading] = None, Reading(0, 0)
        read = names = [name for name in fields_of(steps[0][0]) if isinstance(name, str)] if steps else []
        if target is None:
            with suppress(Exception):  # search goes on unguided
                parts = GoalParts("".join(linecache.getlines(FILENAME)))
                if measure := parts.measure(twin.namespace):
                    self._measure = twin.adapt(measure)
                    read = [name for name in names if name in parts.attributes()]
        if read and read != names and self._is_function_of(attrgetter(*read), steps):
            self._inputs = attrgetter(*read)
        self.layout = _layout(names, read, steps)
        self._read = read
        # Earlier wins show what gets used up. Failing that, it is what the goal reads and steps only take from.
        self._used_up = _used_up(wins) or [name for name in _used_up([(s, t) for s, _, t in steps]) if name in read]

    def rate(self, state: State, path: Path) -> float:
        """The state's gap. The nearest state so far is kept."""
        if self._heuristic:
            gap = float(self._heuristic(state))
        elif self._measure:
            gap = self._reading(state).gap
            for name in self._used_up:
                gap += _work_left(getattr(state, name))
        else:
            return 0
        if gap < (self.nearest[0] if self.nearest else math.inf):
            self.nearest = gap, state, path
        return gap

    def reached(self, state: State) -> bool:
        if self._measure and not self._heuristic and self._reading(state).gap:
            return False
        return bool(self._goal(state))

    def coarse_key(self, identify: Hook, start: State) -> Hook | None:
        """A key under which states are equal if the goal's parts see the same, and its unread fields are the same."""
        if not self._read or self._reading(start).view == hash(()):
            return None
        fixed = {name: getattr(start, name) for name in self._read}
        return lambda state: (identify(replaced(state, fixed)), self._reading(state).view)

    def _reading(self, state: State) -> Reading:
        """Remembered by the fields that the goal reads, which many moves leave alone."""
        if state is not self._last[0]:
            if self._inputs is None:
                reading = self._measured(state)
            elif known := self._remembered.get(inputs := self._inputs(state)):
                reading = known
            else:
                if len(self._remembered) > MAX_REMEMBERED:
                    self._remembered.clear()
                reading = self._remembered[inputs] = self._measured(state)
            self._last = state, reading
        return self._last[1]

    def _measured(self, state: State) -> Reading:
        gaps.noted.clear()
        try:
            gap = min(float(self._measure(state)), FAR) if self._measure else 0
            return Reading(gap, hash(_hashable(gaps.noted)))
        except Exception:  # the measure goes on to parts that the goal would not have reached
            return Reading(0 if self._goal(state) else FAR, 0)

    def _is_function_of(self, inputs: Hook, steps: Sequence[Step]) -> bool:
        seen: dict[Hashable, Reading] = {}
        try:
            readings = ((inputs(state), self._measured(state)) for _, _, state in steps[::4])
            return all(seen.setdefault(fields, reading) == reading for fields, reading in readings)
        except TypeError:  # a field that does not hash
            return False


def _hashable(value: Any) -> Hashable:
    if isinstance(value, set):
        return frozenset(value)
    if isinstance(value, list | tuple):
        try:
            return hash(tuple(value)) if value else ()
        except TypeError:
            return tuple(map(_hashable, value))
    return value if isinstance(value, Hashable) else repr(value)


@lru_cache(MAX_REMEMBERED // 10)
def _work_left(items: Any) -> float:
    """One for each item. Things with places are mostly used up by meeting, so being scattered counts too."""
    try:
        places = [complex(*item[:2]) for item in items]
    except (TypeError, ValueError):
        return len(items)
    if not 1 < len(places) <= gaps.MAX_NEIGHBOURS:
        return len(places)
    centre = sum(places) / len(places)
    return len(places) + sum([abs(place - centre) for place in places]) / SCATTER


def _used_up(pairs: Sequence[tuple[State, State]]) -> list[str]:
    """The collections that are smaller after than before in some pair of states, and larger in none."""
    changes: dict[Any, list[int]] = {}
    for first, last in pairs:
        after = fields_of(last)
        for name, value in fields_of(first).items():
            sized = isinstance(value, tuple | frozenset) and isinstance(after.get(name), type(value))
            changes.setdefault(name, []).append(len(after[name]) - len(value) if sized else 1)
    return [name for name, sizes in changes.items() if isinstance(name, str) and min(sizes) < 0 and max(sizes) <= 0]


def _layout(names: list[str], read: list[str], steps: Sequence[Step]) -> Hook | None:
    """What the goal reads, less what the player moves about all the time. A beam spreads itself over layouts."""
    try:
        changes = {name: sum(getattr(s, name) != getattr(after, name) for s, _, after in steps) for name in read}
        moving = [name for name in read if changes[name]]
        if len(moving) > 1:
            read = [name for name in read if name != max(moving, key=changes.__getitem__)]
        if not read or read == names:
            return None
        hash(attrgetter(*read)(steps[0][0]))
    except (TypeError, ValueError):  # a field that does not hash or compare, such as an array
        return None
    return attrgetter(*read)
