"""What twins import: `from twin.kit import *`. Positions are (y, x), except in clicks, which are (6, x, y)."""

from collections import namedtuple

import numpy as np

from twin.dice import chance
from twin.facts import facts, hole, unknown
from twin.frames import Action
from twin.kit.bars import bar, step_bar
from twin.kit.maps import recall, scroll, stitch
from twin.kit.shapes import Obj, objects
from twin.kit.skins import skin, skin_tiles
from twin.kit.sprites import art, compose, draw, find, rotate, scale, text
from twin.kit.states import Const
from twin.kit.tilemap import TileMap
from twin.kit.tiles import Lattice, lattice, paint, read_tiles
from twin.kit.views import View

__all__ = [
    "Action", "Const", "Lattice", "Obj", "TileMap", "View", "art", "bar", "chance", "compose", "draw", "facts", "find",
    "hole", "lattice", "namedtuple", "np", "objects", "paint", "read_tiles", "recall", "rotate", "scale", "scroll",
    "skin", "skin_tiles", "step_bar", "stitch", "text", "unknown",
]  # fmt: skip
