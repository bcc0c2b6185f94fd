"""Frames as PNG pictures."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageColor

from twin.frames import COLOURS, PALETTE, Grid

ZOOM = 10  # pixels to a cell, so that a model can tell single cells apart
GUTTER = COLOURS  # a colour that no game has, between panels and for cells out of range
_RGB = [channel for colour in (*PALETTE, "#00796B") for channel in ImageColor.getrgb(colour)]


def image(grids: Sequence[Grid], zoom: int = ZOOM, columns: int = 4) -> Image.Image:
    """Grids of one size, side by side."""
    h, w = grids[0].shape
    rows, columns = -(-len(grids) // columns), min(columns, len(grids))
    sheet = np.full((rows * (h + 1) - 1, columns * (w + 1) - 1), GUTTER, np.uint8)
    for index, grid in enumerate(grids):
        y, x = index // columns * (h + 1), index % columns * (w + 1)
        sheet[y : y + h, x : x + w] = np.minimum(grid.astype(np.uint8), GUTTER)
    picture = Image.fromarray(sheet.repeat(zoom, 0).repeat(zoom, 1))
    picture.putpalette(_RGB)
    return picture


def png(grids: Sequence[Grid], zoom: int = ZOOM, columns: int = 4) -> str:
    """In base64."""
    buffer = io.BytesIO()
    image(grids, zoom, columns).save(buffer, "PNG")
    return base64.b64encode(buffer.getvalue()).decode()


def data_url(encoded_png: str) -> str:
    return f"data:image/png;base64,{encoded_png}"
