"""Finds what only counts steps, in a twin with no `key`, so that it does not multiply the states to search."""

import dataclasses
import random
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twin.contract import Hook, Simulator, State, grid_of
from twin.frames import SIZE, Action, Grid
from twin.limits import Timer
from twin.moves import Macro, Moves

WALKS, WALK_LENGTH, WALK_SECONDS = 12, 60, 0.3
MAX_PERIOD = 12
NEARLY_ALWAYS = 0.85

type Step = tuple[State, Action, State]


def random_walks(twin: Simulator, start: State, moves: Moves) -> list[list[Step]]:
    chance, walks = random.Random(0), []
    for _ in range(WALKS):
        state, steps, timer = start, list[Step](), Timer(WALK_SECONDS / WALKS)
        for taken in range(WALK_LENGTH):
            if taken > 8 and timer.expired():
                break
            with suppress(Exception):  # search reports crashes
                move = chance.choice(moves(state))
                for action in move if isinstance(move, Macro) else [move]:
                    child = twin.step(state, action)
                    if twin.game_over(child):
                        break
                    steps.append((state, action, child))
                    state = child
        walks.append(steps)
    return walks


def bar_cells(walks: Sequence[Sequence[Grid]]) -> NDArray[np.bool_]:
    """Rows and columns that run through the same new contents whichever way a walk goes."""
    mask = np.zeros((SIZE, SIZE), bool)
    films = [np.stack(frames) for frames in walks if frames]
    for view, reels in ((mask, films), (mask.T, [film.transpose(0, 2, 1) for film in films])):
        for line in range(SIZE if films else 0):
            stories = Counter(tuple(text for text, _ in groupby(map(bytes, reel[:, line])))[:3] for reel in reels)
            story, agreeing = stories.most_common(1)[0]
            view[line] |= len(set(story)) == 3 and agreeing >= NEARLY_ALWAYS * len(reels)
    return mask


def fields_of(state: State) -> dict[Any, Any]:
    """The parts of a tuple, named tuple or dataclass."""
    if isinstance(state, tuple):
        return dict(zip(getattr(state, "_fields", range(len(state))), state, strict=True))
    if dataclasses.is_dataclass(state):
        return {field.name: getattr(state, field.name) for field in dataclasses.fields(state)}
    return {}


def derive_key(twin: Simulator, walks: list[list[Step]]) -> tuple[Hook | None, Hook | None]:
    """A key without the step counters and undo history, and the counters as a resource. None where there are none."""
    if twin.on_grids:
        keep = ~bar_cells([[grid_of(before) for before, _, _ in steps] for steps in walks])
        return (None if keep.all() else lambda state: (grid_of(state) * keep).tobytes()), None
    steps = [step for steps in walks for step in steps if step[0] != step[2]]
    names = list(fields_of(steps[0][0])) if steps else []
    if any(list(fields_of(after)) != names for _, _, after in steps):
        return None, None
    changes = {name: [(fields_of(s)[name], fields_of(after)[name]) for s, _, after in steps] for name in names}
    signs = {name: sign for name in names if (sign := _direction(changes[name]))}
    histories = [name for name in names if _is_history(steps, changes[name])]
    rest = [name for name in names if name not in signs and name not in histories]
    periods = {name: period for name in signs if (period := _period(twin, steps, name, signs[name], rest))}
    dropped = [name for name in histories if _is_inert(twin, steps, name, rest, _swapper(changes[name]))]
    if not periods and not dropped:
        return None, None

    def read(name: Any) -> str:
        return f"s[{names.index(name)}]" if isinstance(steps[0][0], tuple) else f"s.{name}"

    parts = [read(name) for name in names if name not in periods and name not in dropped]
    parts += [f"{read(name)} % {period}" for name, period in periods.items() if period > 1]
    amount = " + ".join(f"{-signs[name]} * {read(name)}" for name in periods)
    # Compiled, since search calls these millions of times.
    key = eval(f"lambda s: ({''.join(f'{part}, ' for part in parts)})")
    return key, eval(f"lambda s: {amount}") if amount else None


def _direction(changes: list[tuple[Any, Any]]) -> int:
    """1 or -1 for a number that nearly every step moves the same way, unless it wraps round like a phase."""
    if not all(isinstance(value, int | np.integer) and value is not True for pair in changes for value in pair):
        return 0
    for sign in (1, -1):
        if sum(sign * (new - old) > 0 for old, new in changes) >= NEARLY_ALWAYS * len(changes):
            furthest = max(sign * old for old, _ in changes)
            turns = [sign * old for old, new in changes if sign * (new - old) < 0]
            return 0 if turns and set(turns) == {furthest} else sign
    return 0


def _is_history(steps: list[Step], changes: list[tuple[Any, Any]]) -> bool:
    grew = sum(
        new is before or (isinstance(old, tuple) and isinstance(new, tuple) and len(new) > len(old))
        for (before, _, _), (old, new) in zip(steps, changes, strict=True)
    )
    return grew >= NEARLY_ALWAYS * len(steps)


def _period(twin: Simulator, steps: list[Step], name: Any, sign: int, rest: list[Any]) -> int:
    """The least shift of a counter that no sampled step notices, or 0 if the counter itself matters."""
    for period in range(1, MAX_PERIOD + 1):
        shifts = (sign * period * times for times in (1, 2, 5))
        if all(_is_inert(twin, steps, name, rest, lambda value, by=by: value + by) for by in shifts):
            return period
    return 0


def _swapper(changes: list[tuple[Any, Any]]) -> Hook:
    chance = random.Random(0)
    return lambda _value: chance.choice(changes)[0]


def _is_inert(twin: Simulator, steps: list[Step], name: Any, rest: list[Any], vary: Hook) -> bool:
    """Whether varying one field changes nothing else about a step, short of ending the game."""
    try:
        for before, action, after in steps:
            other = twin.step(replaced(before, {name: vary(fields_of(before)[name])}), action)
            got, expected = fields_of(other), fields_of(after)
            if not twin.game_over(other) and any(got[field] != expected[field] for field in rest):
                return False
    except Exception:
        return False
    return True


def replaced(state: Any, changes: dict[Any, Any]) -> State:
    if not isinstance(state, tuple):
        return dataclasses.replace(state, **changes)
    if hasattr(state, "_replace"):
        return state._replace(**changes)
    return tuple((fields_of(state) | changes).values())
