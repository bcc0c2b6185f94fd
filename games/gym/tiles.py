"""MiniGrid's encoding of a view, as tiles. A cell is (object, colour, state): the shape shows the first and last."""

import sys
from functools import cache
from typing import Any

import numpy as np

from twin.errors import BadInputError
from twin.frames import Grid

TILE = 8
UNSEEN, GROUND, PLAYER_GROUND = 3, 5, 0
INKS = (8, 14, 9, 15, 11, 2)  # red, green, blue, purple, yellow and grey
PLAIN = {(0, 0, 0): UNSEEN, (1, 0, 0): GROUND}
SHAPES = {
    (2, 0): "######## ######## ######## ######## ######## ######## ######## ########",  # wall
    (3, 0): "........ ........ ........ ...##... ...##... ........ ........ ........",  # floor
    (4, 0): "######## #......# #......# #......# #......# #......# #......# #......#",  # open door
    (4, 1): "######## #......# #......# #....#.# #....#.# #......# #......# ########",  # closed door
    (4, 2): "######## ######## ###..### ###..### ###.#### ###.#### ######## ########",  # locked door
    (5, 0): "........ ..###... ..#.#... ..###... ...#.... ...##... ...###.. ........",  # key
    (6, 0): "........ ..####.. .######. .######. .######. .######. ..####.. ........",  # ball
    (7, 0): "........ .######. .#....#. .######. .#....#. .#....#. .######. ........",  # box
    (8, 0): "........ .#####.. .######. .#####.. .#...... .#...... .#...... ........",  # goal
    (9, 0): "........ ######## ##..##.. ######## ######## ..##..## ######## ........",  # lava
}


def view_shape(env: Any) -> tuple[int, ...] | None:
    """The shape of a MiniGrid environment's own partial view; None for any other environment."""
    module = sys.modules.get("minigrid.minigrid_env")
    if module and isinstance(env.unwrapped, module.MiniGridEnv):
        return (env.unwrapped.agent_view_size, env.unwrapped.agent_view_size, 3)
    return None


def is_mission(space: Any) -> bool:
    module = sys.modules.get("minigrid.core.mission")
    return module is not None and isinstance(space, module.MissionSpace)


def is_fixed_mission(space: Any) -> bool:
    """A text that is the same in every episode tells nothing about the state. Subclasses vary theirs by other means."""
    return type(space).__name__ == "MissionSpace" and space.ordered_placeholders is None


def paint(view: Any) -> Grid:
    """The view is indexed [x, y]. The player's own tile, which shows what is carried, has a white ground."""
    columns = np.asarray(view).tolist()
    cells = np.empty((len(columns[0]) * TILE, len(columns) * TILE), np.int8)
    for x, column in enumerate(columns):
        for y, cell in enumerate(column):
            is_player = (x, y) == (len(columns) // 2, len(column) - 1)
            cells[y * TILE : (y + 1) * TILE, x * TILE : (x + 1) * TILE] = _tile(*cell, is_player)
    return cells


@cache
def _tile(kind: int, colour: int, state: int, is_player: bool) -> Grid:
    if (kind, colour, state) in PLAIN:
        tile = np.full((TILE, TILE), PLAIN[kind, colour, state], np.int8)
    elif (kind, state) in SHAPES and colour < len(INKS):
        shape = np.array([list(row) for row in SHAPES[kind, state].split()])
        tile = np.where(shape == "#", INKS[colour], GROUND).astype(np.int8)
    else:
        raise BadInputError(f"its view has a cell {(kind, colour, state)} that MiniGrid does not define")
    if is_player:
        tile[tile == GROUND] = PLAYER_GROUND
    return tile
