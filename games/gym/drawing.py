"""From an observation to a frame, with nothing lost and nothing added. Each part of it gets a panel."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from twin.errors import BadInputError
from twin.frames import COLOURS, PALETTE, SIZE, Grid
from twin.games.base import Panel
from twin.games.gym import tiles

BACKGROUND, UNLIT, LIT = 5, 4, 11
LARGEST_SQUARE, SIDE_SQUARE = 8, 2
MOST_INDEXES = 8  # a longer list of numbers is drawn as a row of colours
RGB = np.array([list(bytes.fromhex(colour[1:])) for colour in PALETTE])

type Keys = tuple[Any, ...]


@dataclass
class Part:
    keys: Keys  # lead from the observation to this part of it
    panel: Panel
    paint: Callable[[Any], Grid]  # a cell for each square, except that a view paints whole tiles


class Drawing:
    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        self._parts = _laid_out(list(_parts(env.observation_space, (), tiles.view_shape(env))))
        self.panels = tuple(part.panel for part in self._parts)

    def draw(self, observation: Any) -> Grid:
        frame = np.full((SIZE, SIZE), BACKGROUND, np.int8)
        for part in self._parts:
            value, panel = observation, part.panel
            for key in part.keys:
                value = value[key]
            cells = part.paint(value)
            if panel.kind != "view":
                cells = cells.repeat(panel.size, 0).repeat(panel.size, 1)
            frame[panel.y : panel.y + panel.rows * panel.size, panel.x : panel.x + panel.columns * panel.size] = cells
        return frame


def _parts(space: gymnasium.Space[Any], keys: Keys, view_shape: tuple[int, ...] | None) -> Iterator[Part]:
    shape = space.shape or ()
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, inner in space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces):
            yield from _parts(inner, (*keys, key), view_shape)
    elif isinstance(space, spaces.Discrete):
        yield _index(keys, int(space.start), int(space.n))
    elif isinstance(space, spaces.Text) or tiles.is_mission(space):
        if not tiles.is_fixed_mission(space):
            yield Part(keys, Panel("words", 0, 0, SIZE, 2, 1), Words().paint)
    elif shape == view_shape:
        yield Part(keys, Panel("view", 0, 0, shape[0], shape[1], tiles.TILE), tiles.paint)
    elif len(shape) in (2, 3):
        yield _grid(keys, space)
    elif len(shape) == 1 and np.dtype(space.dtype).kind in "iub":
        if shape[0] > MOST_INDEXES:
            yield _grid(keys, space)
        else:
            for at, (low, high) in enumerate(zip(*_bounds(space), strict=True)):
                yield _index((*keys, at), int(low), int(high) - int(low) + 1)
    else:
        kind = f"{type(space).__name__} of {space.dtype} in shape {shape}"
        raise BadInputError(f"its observation, a {kind}, is not a grid, an index or a picture")


def _bounds(space: gymnasium.Space[Any]) -> tuple[Any, Any]:
    if isinstance(space, spaces.Box):
        return space.low, space.high
    if isinstance(space, spaces.MultiDiscrete):
        return space.start, space.start + space.nvec - 1
    return np.zeros(space.shape or (), int), np.ones(space.shape or (), int)


def _index(keys: Keys, first: int, count: int) -> Part:
    """Alone, it fills a square. Beside other parts it takes as few rows as it can."""
    if count > SIZE * SIZE:
        raise BadInputError(f"its observation is an index of {count:,} values, and the limit is {SIZE * SIZE:,}")
    columns = min(count, SIZE // SIDE_SQUARE) if keys else math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)

    def paint(value: Any) -> Grid:
        if not first <= int(value) < first + count:
            raise BadInputError(f"its observation {int(value)} lies outside its own observation space")
        cells = np.full(rows * columns, BACKGROUND, np.int8)
        cells[:count] = UNLIT
        cells[int(value) - first] = LIT
        return cells.reshape(rows, columns)

    return Part(keys, Panel("index", 0, 0, columns, rows, 1), paint)


def _grid(keys: Keys, space: gymnasium.Space[Any]) -> Part:
    """A picture larger than a frame fits if it is a smaller one enlarged."""
    shape = space.shape or ()
    height, width = (1, shape[0]) if len(shape) == 1 else shape[:2]
    common = math.gcd(height, width)
    fitting = [step for step in range(1, common + 1) if common % step == 0 and max(height, width) <= SIZE * step]
    too_large = BadInputError(f"its observation has {height}x{width} cells that differ, and a frame has 64x64")
    if not fitting:
        raise too_large
    step, colours = fitting[0], Colours(is_picture=shape[2:] == (3,) and _bounds(space)[1].max() == 255)

    def paint(value: Any) -> Grid:
        cells = np.asarray(value).reshape(height, width, -1)
        reduced = cells[::step, ::step]
        if step > 1 and not np.array_equal(reduced.repeat(step, 0).repeat(step, 1), cells):
            raise too_large
        return colours.paint(reduced)

    return Part(keys, Panel("grid", 0, 0, width // step, height // step, 1), paint)


class Colours:
    """Each value that a cell takes gets a colour of its own when it is first seen, and keeps it."""

    def __init__(self, is_picture: bool) -> None:
        self._is_picture = is_picture
        self._given: dict[bytes, int] = {}

    def paint(self, cells: Any) -> Grid:
        flat = np.ascontiguousarray(cells).reshape(-1, cells.shape[2])
        as_bytes = flat.view(f"V{flat[0].nbytes}").ravel()
        _, firsts, kinds = np.unique(as_bytes, return_index=True, return_inverse=True)
        return np.array([self._colour(flat[at]) for at in firsts], np.int8)[kinds].reshape(cells.shape[:2])

    def _colour(self, value: Any) -> int:
        if value.tobytes() not in self._given:
            free = [colour for colour in range(COLOURS) if colour not in self._given.values()]
            if not free:
                raise BadInputError(f"its observation has more than {COLOURS} colours")
            if self._is_picture:
                free.sort(key=lambda colour: int(np.square(RGB[colour] - value).sum()))
            elif len(value) == 1 and value[0] in free:
                free = [int(value[0])]
            self._given[value.tobytes()] = free[0]
        return self._given[value.tobytes()]


class Words:
    """Each word gets a column of two colours when it is first seen, and keeps it."""

    INKS = tuple(colour for colour in range(COLOURS) if colour != BACKGROUND)

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def paint(self, text: str) -> Grid:
        numbers = [self._numbers.setdefault(word, len(self._numbers)) for word in text.split()]
        if len(numbers) > SIZE or len(self._numbers) > len(self.INKS) ** 2:
            raise BadInputError(f"its text has more than {SIZE} words, or {len(self.INKS) ** 2} different ones")
        cells = np.full((2, SIZE), BACKGROUND, np.int8)
        for column, number in enumerate(numbers):
            cells[:, column] = [self.INKS[digit] for digit in divmod(number, len(self.INKS))]
        return cells


def _laid_out(parts: list[Part]) -> list[Part]:
    """The largest part goes on top, as large as it can be. The others follow, with a row between each two."""
    if not parts:
        raise BadInputError("its observation is empty")
    parts.sort(key=lambda part: (part.panel.kind == "words", -part.panel.rows * part.panel.columns))
    sides = [_sized(part.panel, SIDE_SQUARE, SIZE) for part in parts[1:]]
    main = _sized(parts[0].panel, LARGEST_SQUARE, SIZE - sum(side.rows * side.size + 1 for side in sides))
    top = 0
    for part, panel in zip(parts, [main, *sides], strict=True):
        width, height = panel.columns * panel.size, panel.rows * panel.size
        if width > SIZE or top + height > SIZE:
            raise BadInputError("its observation does not fit in a frame of 64x64 cells")
        part.panel = replace(panel, x=(SIZE - width) // 2, y=top)
        top += height + 1
    return parts


def _sized(panel: Panel, largest: int, height: int) -> Panel:
    if panel.kind == "view":
        return panel
    return replace(panel, size=max(1, min(largest, SIZE // panel.columns, height // panel.rows)))
