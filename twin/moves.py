"""The moves that search tries in a state: the twin's own list, or buttons and clicks grouped by their effect."""

from collections.abc import Callable, Collection, Hashable, Sequence
from contextlib import suppress
from typing import Any

from twin.contract import Hook, Simulator, State
from twin.frames import CLICK, SIZE, UNDO, Action
from twin.kit.shapes import objects
from twin.limits import Timer

SPACING = 4
LATTICE = [Action(CLICK, x, y) for y in range(1, SIZE, SPACING) for x in range(1, SIZE, SPACING)]
GROUPING_SECONDS = 0.5
MAX_REMEMBERED = 50_000


class Macro(tuple[Action, ...]):
    """Several actions that search takes as one move, at the cost of them all."""

    __slots__ = ()

    def __str__(self) -> str:
        return " ".join(map(str, self))


type Move = Action | Macro
type Moves = Callable[[State], Sequence[Move]]


def moves_of(twin: Simulator, available: Collection[int]) -> Moves:
    """The twin's own list; else every button but undo, and one click per component."""
    if listed := twin.hooks.get("actions"):
        return _listed_moves(listed, available)
    buttons = _buttons(available)
    if CLICK in available:
        return lambda state: buttons + _component_clicks(twin, state)
    return lambda _state: buttons


def click_groups(
    moves: Moves, twin: Simulator, available: Collection[int], sample: Callable[[], Sequence[State]], key: Hook
) -> tuple[Moves, Moves]:
    """Tries clicks on sample states. Returns the moves for an exact search, and a list that may be quicker to make.

    Clicks that do the same in every sample are one group, and one of them stands for it. Where the place of a click
    matters, and not only the object under it, the whole lattice is worth trying.
    """
    if CLICK not in available or "actions" in twin.hooks:
        return moves, moves
    states, timer, buttons = sample(), Timer(GROUPING_SECONDS), _buttons(available)
    clicks = list(dict.fromkeys(_component_clicks(twin, states[0]) + LATTICE))
    effects, on_components = [], []
    for state in states:
        if not timer.expired():
            effects.append({click: _effect(twin, state, click, key) for click in clicks})
            on_components.append({_effect(twin, state, click, key) for click in _component_clicks(twin, state)})
    if sum(len(set(row.values())) for row in effects) > 2 * sum(map(len, on_components)):
        return (lambda state: [*moves(state), *LATTICE]), (lambda _state: buttons + clicks)
    # The groups come from half of the samples, so that the other half shows whether they hold as things move.
    groups = {tuple(row[click] for row in effects[: len(effects) // 2]): click for click in reversed(clicks)}
    chosen = sorted(groups.values())
    if all(wanted <= {row[click] for click in chosen} for row, wanted in zip(effects, on_components, strict=True)):
        return moves, lambda _state: buttons + chosen
    return moves, moves


def _effect(twin: Simulator, state: State, click: Action, key: Hook) -> Hashable:
    with suppress(Exception):  # search reports crashes
        effect: Hashable = key(twin.step(state, click))
        return effect
    return None


def _buttons(available: Collection[int]) -> list[Action]:
    return [Action(button) for button in available if button not in (0, CLICK, UNDO)]


def _component_clicks(twin: Simulator, state: State) -> list[Action]:
    return [Action(*found.click) for found in objects(twin.render(state))]


def _listed_moves(listed: Hook, available: Collection[int]) -> Moves:
    known: dict[Any, Move | None] = {}

    def read(raw: Any) -> Move | None:
        is_macro = isinstance(raw, tuple) and all(isinstance(part, tuple) for part in raw)
        actions = [Action.of(part) for part in raw] if is_macro else [Action.of(raw)]
        if not actions or not all(action.id and action.id in available for action in actions):
            return None
        return Macro(actions) if len(actions) > 1 else actions[0]

    def moves(state: State) -> list[Move]:
        found = []
        for raw in listed(state):
            try:
                move = known[raw]
            except (KeyError, TypeError):  # new, or written with lists
                raw = _as_tuples(raw)
                if len(known) > MAX_REMEMBERED:
                    known.clear()
                move = known[raw] if raw in known else known.setdefault(raw, read(raw))
            if move:
                found.append(move)
        return found

    return moves


def _as_tuples(raw: Any) -> Any:
    if not isinstance(raw, list | tuple):
        return raw
    return tuple([tuple(part) if type(part) is list else part for part in raw])
