"""Grids and actions, and their forms as text."""

import base64
import hashlib
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from twin.errors import BadInputError

SIZE = 64
CELLS = SIZE * SIZE
COLOURS = 16
CLICK = 6
UNDO = 7
LAST_BUTTON = 9  # 8 and 9 are buttons too, in a game that has more than five
MAX_ANIMATION = 1024  # the engine gives up on an action after 1,000 frames

type Grid = NDArray[np.int8]

PALETTE = (
    "#FFFFFF", "#CCCCCC", "#999999", "#666666", "#333333", "#000000", "#E53AA3", "#FF7BCC",
    "#F93C31", "#1E93FF", "#88D8F1", "#FFDC00", "#FF851B", "#921231", "#4FCC30", "#A356D6",
)  # fmt: skip


class Action(NamedTuple):
    """0 is RESET, 1-5 are buttons, 6 is a click at column x and row y, and 7 is undo."""

    id: int
    x: int = 0
    y: int = 0

    @classmethod
    def of(cls, value: Any) -> "Action":
        """Reads `id`, `[id]` or `[6, x, y]`, and refuses anything that a game would not accept."""
        parts = list(value) if isinstance(value, list | tuple) else [value]
        whole = all(isinstance(part, int | np.integer) and not isinstance(part, bool) for part in parts)
        if not parts or not whole or not 0 <= parts[0] <= LAST_BUTTON:
            raise BadInputError(f"{value!r:.60} is not an action: write [id] with id 0-9, or [6, x, y], in integers")
        if parts[0] != CLICK:
            if any(parts[1:]):
                raise BadInputError(f"{value!r:.60} is not an action: only a click, id 6, takes x and y")
            return cls(int(parts[0]))
        if len(parts) != 3 or not (0 <= parts[1] < SIZE and 0 <= parts[2] < SIZE):
            raise BadInputError(f"{value!r:.60} is not a click: write [6, x, y] with column x and row y in 0-63")
        return cls(CLICK, int(parts[1]), int(parts[2]))

    def as_list(self) -> list[int]:
        return list(self) if self.id == CLICK else [self.id]

    def __str__(self) -> str:
        return f"[6,{self.x},{self.y}]" if self.id == CLICK else str(self.id)


RESET = Action(0)


def as_grid(value: Any) -> Grid:
    """Checks that a value is 64x64 whole numbers in 0-15."""
    array = np.asarray(value)
    if array.shape != (SIZE, SIZE):
        raise ValueError(f"a frame must be 64x64, not {type(value).__name__} of shape {array.shape}")
    if array.dtype.kind not in "iu":
        raise ValueError(f"a frame must hold integers, not {array.dtype}")
    if array.min() < 0 or array.max() >= COLOURS:
        raise ValueError(f"a frame's colours must be 0-15, not {array.min()} to {array.max()}")
    return array.astype(np.int8, copy=False)


def digest(grid: Grid) -> str:
    """Names all 4,096 cells, so that frames can be compared without being moved."""
    return hashlib.sha256(grid.tobytes()).hexdigest()[:32]


def pack(grids: Sequence[Grid]) -> str:
    return base64.b64encode(zlib.compress(b"".join(grid.tobytes() for grid in grids))).decode()


def unpack(packed: str) -> list[Grid]:
    """The grids are read-only. Inflation is bounded, since the text may come from a sandbox."""
    raw = zlib.decompressobj().decompress(base64.b64decode(packed), MAX_ANIMATION * CELLS)
    return list(np.frombuffer(raw, np.int8).reshape(-1, SIZE, SIZE))
