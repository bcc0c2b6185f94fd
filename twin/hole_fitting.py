"""Finds values for a twin's holes, and finds which of them the log leaves open."""

import math
import time
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import Any

from twin.changes import Mask
from twin.facts import facts
from twin.rehearsal import Rehearsal, count

MAX_JOINT_OPTIONS = 20_000
MAX_TRIPLE_OPTIONS = 2_000
FEW_JOINT_OPTIONS = 256  # pairs of this many are tried even if no hole moves a wrong cell alone
FEW_OPTIONS = 8

type Values = dict[Hashable, Any]


@dataclass
class Doubt:
    """The search for another value of a hole that fits the log. It goes on from one fit to the next."""

    options: list[Any]  # not yet refuted, the likeliest last
    rival: Values = field(default_factory=dict)  # the last option, with what must change along with it
    checked: int = 0  # the entries that the rival is known to fit


class HoleFitter:
    def __init__(self, rehearsal: Rehearsal) -> None:
        self.rehearsal = rehearsal
        self.deadline = math.inf
        self._doubts: dict[Hashable, Doubt] = {}

    def fit(self, index: int, wrong: Mask | None, quickly: bool) -> Values:
        """Sets the fewest holes that make an entry less wrong and keep those before it right, and returns them.

        With `quickly`, holes change singly, and only those of which a few sampled options move a wrong cell.
        """
        log = self.rehearsal.log
        levels = {None, log[index].level, log[max(index - 1, 0)].level}
        holes = [key for key in reversed(facts.holes) if level_of(key) in levels]
        holes.sort(key=lambda key: (key in facts, level_of(key) is None))
        if holes and not quickly:
            self.rehearsal.find_cached_holes(index)
        involved: set[Hashable] = set()
        for group in self._groups(holes, involved, 1 if quickly else 3):
            trials = [dict(zip(group, values, strict=True)) for values in product(*map(_other_options, group))]
            if not trials:
                continue
            if quickly and not self._try(trials[:: math.ceil(len(trials) / FEW_OPTIONS)], index, wrong)[1]:
                continue
            better, moved = self._try(trials, index, wrong)
            if moved and len(group) == 1:
                involved.update(group)
            if values := self._best(better, index):
                self.rehearsal.set_holes(values)
                return values
        return {}

    def _groups(self, holes: list[Hashable], involved: set[Hashable], most: int) -> Iterator[tuple[Hashable, ...]]:
        for size in range(1, most + 1):
            for group in combinations(holes, size):
                if time.process_time() > self.deadline:
                    return
                options, bystanders = math.prod(len(_options(key)) for key in group), len(set(group) - involved)
                if bystanders <= 1:
                    worth_trying = options <= (MAX_JOINT_OPTIONS if size < 3 else MAX_TRIPLE_OPTIONS)
                else:
                    worth_trying = size == 2 and not involved and options <= FEW_JOINT_OPTIONS
                if worth_trying:
                    yield group

    def _try(self, trials: list[Values], index: int, wrong: Mask | None) -> tuple[list[Values], bool]:
        """The trials that leave fewer wrong cells at one entry, and whether any put one of its wrong cells right."""
        better, moved, errors = [], False, count(wrong)
        for values in self._each(trials):
            if (now := self.rehearsal.wrong(index)) is not None:
                moved = moved or wrong is None or bool((wrong & ~now).any())
            if count(now) < errors:
                better.append(values)
        return better, moved

    def _each(self, trials: Sequence[Values]) -> Iterator[Values]:
        """Each trial is in force while it is yielded."""
        for values in trials:
            if time.process_time() > self.deadline:
                return
            kept = {key: facts[key] for key in values if key in facts}
            self.rehearsal.set_holes(values)
            try:
                yield values
            finally:
                self.rehearsal.restore(kept, values)

    def _best(self, trials: list[Values], index: int) -> Values:
        """Of the trials that keep all earlier entries right, the likeliest of those that get furthest."""
        rehearsal = self.rehearsal
        level = rehearsal.levels[rehearsal.log[index].level]
        reaches = []
        for values in self._each(trials):
            if rehearsal.holds(range(level.start, index)):
                stop = rehearsal.first_wrong(range(index, level.stop))
                reaches.append(((level.stop, 0) if stop is None else (stop, -rehearsal.errors(stop)), values))
        refuted: list[Values] = []
        for reach in sorted({reach for reach, _ in reaches}, reverse=True):
            for values in _likeliest_first([values for other, values in reaches if other == reach]):
                wider = {key: value for key, value in values.items() if level_of(key) != rehearsal.log[index].level}
                if not wider:
                    return values
                if wider not in refuted and (refitted := self._refit_levels(wider, level.start)):
                    return refitted | values
                refuted.append(wider)
        return {}

    def _refit_levels(self, values: Values, end: int) -> Values:
        """The values, with any change of one hole per level that makes the entries before `end` right under them.

        A level's budget, for one, is only as true as the rounding that it was fitted with.
        """
        found: Values = {}
        for _ in self._each([values]):
            found = dict(values)
            for level, entries in reversed(self.rehearsal.levels.items()):
                entries = range(entries.start, min(entries.stop, end))
                if self.rehearsal.holds(entries):
                    continue
                own = [key for key in facts.holes if level_of(key) == level and key not in values]
                trials = self._each([{key: option} for key in own for option in _options(key)])
                fitting = [trial for trial in trials if self.rehearsal.holds(entries)]
                if not fitting:
                    found = {}
                    break
                found |= _likeliest_first(fitting)[0]
        return found

    def reopen(self, level: int | None) -> None:
        """A fact of this level, or of the whole game, has changed, so what was refuted may now fit."""
        self._doubts = {
            key: doubt
            for key, doubt in self._doubts.items()
            if level is not None and level_of(key) not in (level, None)
        }

    def undetermined(self, end: int, seconds: float) -> list[Hashable]:
        """The holes for which another value fits the entries before `end`, or was not ruled out in time."""
        until, open_holes = time.process_time() + seconds, set()
        for key in reversed(list(facts.holes)):
            options = _options(key)
            if key not in self._doubts:
                now = _value(key)
                middle = options.index(now) if now in options else 0
                order = sorted(range(len(options)), key=lambda at: -abs(at - middle))
                self._doubts[key] = Doubt([options[at] for at in order if options[at] != now])
            doubt = self._doubts[key]
            while doubt.options and time.process_time() < until and not self._has_rival(key, doubt, end):
                doubt.options.pop()
            if doubt.options:
                open_holes |= {key, *doubt.rival}
        return [key for key in facts.holes if key in open_holes]

    def _has_rival(self, key: Hashable, doubt: Doubt, end: int) -> bool:
        level, rival = level_of(key), doubt.rival or {key: doubt.options[-1]}
        entries = range(end) if level is None else self.rehearsal.levels.get(level, range(0))
        unchecked = range(max(entries.start, doubt.checked), min(entries.stop, end))
        if not [values for values in self._each([rival]) if self.rehearsal.holds(unchecked)]:
            jointly = level is None and len(_options(key)) <= FEW_OPTIONS
            rival = self._refit_levels({key: doubt.options[-1]}, end) if jointly else {}
        doubt.rival, doubt.checked = rival, end if rival else 0
        return bool(rival)


def level_of(key: Any) -> int | None:
    level: int | None = key[2]
    return level


def name_of(key: Any) -> str:
    return f"{key[1]}" if level_of(key) is None else f"{key[1]}[{key[2]}]"


def _options(key: Hashable) -> Sequence[Any]:
    return facts.holes[key][0]


def _value(key: Hashable) -> Any:
    return facts.get(key, facts.holes[key][1])


def _other_options(key: Hashable) -> list[Any]:
    now = _value(key)
    return [option for option in _options(key) if option != now]


def _likeliest_first(tied: list[Values]) -> list[Values]:
    """What the same holes were on another level; then from the middle of what fits outwards, as that errs least."""

    def named(values: Values) -> set[tuple[Any, Any]]:
        return {(key[1], value) for key, value in values.items() if isinstance(key, tuple)}

    elsewhere = named({key: facts[key] for key in facts.holes if key in facts})
    order = sorted(range(len(tied)), key=lambda at: (not named(tied[at]) <= elsewhere, abs(at - len(tied) // 2)))
    return [tied[at] for at in order]
