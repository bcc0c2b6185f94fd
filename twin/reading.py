"""Whether a twin's `parse` takes notice of an object. This runs only inside a sandbox."""

from collections.abc import Hashable, Mapping, Set
from typing import Any

import numpy as np

from twin.contract import TWIN_FAULTS, Simulator
from twin.frames import CELLS, Grid
from twin.kit.shapes import Obj
from twin.scenes import colour_counts, mask_of, surroundings

MAX_DEPTH = 12


def reads(twin: Simulator, frame: Grid, level: int, found: Obj) -> bool:
    """Whether the parsed state, apart from its pictures, tells this object from bare floor and from an unknown blot.

    The second test catches a twin that takes whatever it does not know for a wall.
    """
    if twin.on_grids:
        return False
    mask = mask_of([found], frame.shape)
    floor, unused = colour_counts(surroundings(frame, mask)).argmax(), colour_counts(frame).argmin()

    def parsed(grid: Grid) -> Hashable:
        try:
            return _content(twin.namespace["parse"](grid.astype(np.int8), level), MAX_DEPTH)
        except TWIN_FAULTS:
            return None

    return parsed(frame) not in (parsed(np.where(mask, colour, frame)) for colour in (floor, unused))


def _content(value: Any, depth: int) -> Hashable:
    """A state as comparable data, without the copies of the frame that it keeps for drawing."""
    if isinstance(value, np.ndarray):
        return "picture" if value.size >= CELLS // 2 and value.dtype != bool else repr(value.tolist())
    if isinstance(value, bytes) and len(value) >= CELLS // 2:
        return "picture"
    if isinstance(value, str | bytes | int | float | np.generic):
        return value
    if not depth or callable(value):
        return None
    if isinstance(value, Mapping | Set):
        return frozenset(_content(item, depth - 1) for item in (value.items() if isinstance(value, Mapping) else value))
    if isinstance(value, list | tuple):
        return tuple(_content(item, depth - 1) for item in value)
    slots = {slot: getattr(value, slot, None) for slot in getattr(value, "__slots__", ())}
    return _content(getattr(value, "__dict__", slots), depth - 1)
