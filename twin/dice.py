"""`chance`, and the odds that the log gives its options."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from random import Random
from typing import Any, NamedTuple

from twin.draws import Pick, Picks
from twin.facts import MAX_OPTIONS, frozen

MAX_ROLLS = 64  # in one step
ONCE = 1 << 30  # counts are whole multiples of 1 / ONCE, so that taking one back leaves no rounding error


class Roll(NamedTuple):
    """One call of `chance`."""

    name: Hashable
    options: tuple[Hashable, ...]
    taken: int  # an index into the options


def picks_of(rolls: Iterable[Roll]) -> Picks:
    return tuple((str(frozen(name)), taken, len(options)) for name, options, taken in rolls)


class Odds:
    """Weighs an option by how often it came up, against how often it would have by even odds, both plus one.

    With fixed options that is Laplace's rule. It also stays fair to an option that only some states offer.
    """

    def __init__(self) -> None:
        self._rolls: dict[int, Sequence[Roll]] = {}  # by entry
        self._taken: Counter[Hashable] = Counter()
        self._expected: Counter[Hashable] = Counter()

    @property
    def draws(self) -> int:
        """How many steps of the log the odds rest on."""
        return len(self._rolls)

    def note(self, entry: int, rolls: Sequence[Roll]) -> None:
        """Replaces what was noted of this entry before."""
        self._count(self._rolls.pop(entry, ()), -1)
        if rolls:
            self._rolls[entry] = rolls
            self._count(rolls, 1)

    def _count(self, rolls: Iterable[Roll], sign: int) -> None:
        for name, options, taken in rolls:
            self._taken[name, options[taken]] += sign * ONCE
            for option in options:
                self._expected[name, option] += sign * (ONCE // len(options))

    def of(self, name: Hashable, options: Sequence[Hashable]) -> list[float]:
        taken, expected = self._taken, self._expected
        weights = [(taken[name, option] + ONCE) / (expected[name, option] + ONCE) for option in options]
        total = sum(weights)
        return [weight / total for weight in weights]


class Dice:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.used = False  # whether the twin has ever drawn
        self.drew = False  # set by each draw, and cleared by whoever wants to know
        self.odds = Odds()
        self.picks: Sequence[Pick] = ()  # what the step under way is to draw
        self.rolls: list[Roll] | None = None  # what it has drawn; None if nobody asked
        self.random: Random | None = None  # if set, a step that nobody records draws by the odds

    def step(self, step: Any, state: Any, action: Any, picks: Sequence[Pick]) -> tuple[Any, list[Roll]]:
        """A step that draws these picks, and the first option wherever they do not say."""
        rolls: list[Roll] = []
        self.picks, self.rolls = picks, rolls
        try:
            return step(state, action), rolls
        finally:
            self.rolls = None


dice = Dice()  # a process holds one twin


def chance[Option](name: Hashable, options: Iterable[Option]) -> Option:
    """In `step`, one of the options, drawn anew at each call. Calls with one name share their learned odds."""
    # The order of a set of strings differs from one process to the next.
    listed = tuple(sorted(options, key=repr) if isinstance(options, set | frozenset) else options)
    if len(listed) == 1:
        return listed[0]
    if not 0 < len(listed) <= MAX_OPTIONS:
        raise ValueError(f"chance {name!r} needs 1 to {MAX_OPTIONS} options, not {len(listed)}")
    dice.used = dice.drew = True
    if (rolls := dice.rolls) is None:
        if dice.random is None:
            return listed[0]
        return dice.random.choices(listed, dice.odds.of(*_hashable(name, listed)))[0]
    if len(rolls) == MAX_ROLLS:
        raise ValueError(f"a step may draw {MAX_ROLLS} times: list only the allowed options, and do not draw again")
    taken = dice.picks[len(rolls)][1] if len(rolls) < len(dice.picks) else 0
    taken = taken if 0 <= taken < len(listed) else 0
    rolls.append(Roll(*_hashable(name, listed), taken))
    return listed[taken]


def _hashable(name: Hashable, options: tuple[Any, ...]) -> tuple[Hashable, tuple[Hashable, ...]]:
    try:
        hash((name, options))
    except TypeError:
        return frozen(name), frozen(options)
    return name, options
