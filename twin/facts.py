"""Facts: constants that no first frame shows, kept beside a twin's source and filled in without an author."""

import json
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from twin.looks import looks

MAX_OPTIONS = 4096


def frozen(value: Any) -> Any:
    """A fact as plain hashable data, so that it can sit in a state and survive JSON."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return frozen(value.tolist())
    if isinstance(value, list | tuple):
        return tuple(map(frozen, value))
    if isinstance(value, frozenset | set):
        return tuple(sorted(map(frozen, value), key=repr))
    raise TypeError(f"a fact or a key holds numbers, strings and tuples of them, not {type(value).__name__}")


class Facts(Mapping[Hashable, Any]):
    """A dictionary that a twin may read anywhere and write only inside `learn`."""

    def __init__(self) -> None:
        self.load({})

    def load(self, stored: Mapping[str, Any]) -> None:
        self.data: dict[Hashable, Any] = {}
        looks.clear()
        self.add(stored)
        self.holes: dict[Hashable, tuple[Sequence[Any], Any]] = {}  # each hole met so far: its options and its guess
        self.learning = False
        self.step_unknown: float = 0  # how much the steps marked unknown would reveal
        self.holes_read: set[Hashable] | None = None  # collects them, while the fitter asks

    def add(self, stored: Mapping[str, Any]) -> None:
        for key, value in zip(json.loads(f"[{','.join(stored)}]"), stored.values(), strict=True):
            if isinstance(key, dict):
                [(kind, name)] = key.items()
                looks.tables[kind][frozen(name)] = frozen(value)
            else:
                self.data[frozen(key)] = frozen(value)

    def dump(self) -> dict[str, Any]:
        drawn = [({kind: name}, value) for kind, table in looks.tables.items() for name, value in table.items()]
        return {json.dumps(key): value for key, value in [*self.data.items(), *drawn]}

    def replace(self, data: Mapping[Hashable, Any]) -> None:
        self.data = dict(data)

    def __setitem__(self, key: Hashable, value: Any) -> None:
        if not self.learning:
            raise RuntimeError("facts can be written only inside learn()")
        self.data[frozen(key)] = frozen(value)

    def get(self, key: Hashable, default: Any = None) -> Any:
        return self.data.get(key, default)

    def __contains__(self, key: object) -> bool:
        return key in self.data

    def __getitem__(self, key: Hashable) -> Any:
        return self.data[key]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.data)

    def __len__(self) -> int:
        return len(self.data)


facts = Facts()  # a process holds one twin


def hole(name: Hashable, options: Iterable[Any], level: int | None = None, guess: Any = None) -> Any:
    """A constant that the harness fits to the log: one per level if `level` is given, else one per game.

    Until the log says otherwise it is `guess`, or the middle option.
    """
    key = ("hole", name, level)
    if facts.holes_read is not None:
        facts.holes_read.add(key)
    if key not in facts.holes:
        choices = options if isinstance(options, range) else [frozen(option) for option in options]
        if not 0 < len(choices) <= MAX_OPTIONS:
            raise ValueError(f"hole {name!r} needs 1 to {MAX_OPTIONS} options, not {len(choices)}")
        facts.holes[frozen(key)] = choices, choices[len(choices) // 2] if guess is None else frozen(guess)
        if key in facts.data and facts.data[key] not in choices:  # fitted before an edit changed the options
            del facts.data[key]
    return facts.data.get(key, facts.holes[key][1])


def unknown[State](guess: State, reveals: float = 1) -> State:
    """In `step`, `return unknown(guess)` says that the outcome is a guess. Plans avoid it, and probes seek it.

    `reveals` says how much the step would show, such as the number of unseen tiles.
    """
    facts.step_unknown = max(facts.step_unknown, reveals, 1e-6)  # never 0, which means known
    return guess
