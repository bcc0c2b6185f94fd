"""Frames as text, in the few forms that an author needs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from twin.authors.changes import beside, changes
from twin.authors.layout import RULED_WIDTH, WHOLE, Box, frame, rows
from twin.authors.notation import extent, look, place
from twin.authors.scrolling import scrolled
from twin.authors.tracks import log_lines, tracks
from twin.frames import Action, Grid
from twin.kit import Obj, lattice, objects, read_tiles
from twin.scenes import clusters, cut_out, whole_objects

__all__ = [
    "CROP_CELLS", "WHOLE", "Box", "action_list", "beside", "changes", "differences", "frame", "log_lines",
    "object_list", "patch_list", "rows", "scrolled", "tile_map", "tracks", "whole_objects",
]  # fmt: skip

MAX_KINDS, MAX_PLACES = 36, 12
MAX_CROPS, CROP_CELLS = 4, 1400


def differences(grids: Sequence[Grid], room: int = CROP_CELLS) -> str:
    """Crops of all the frames, around where the last two differ, in about `room` cells a frame."""
    patches = [cut_out(grids[-1], part) for part in clusters(grids[-2] != grids[-1], gap=2)]
    alike: dict[tuple[int, bytes], list[Box]] = defaultdict(list)
    for patch in sorted(patches, key=lambda patch: patch.h * patch.w):
        box = Box.around(patch, margin=1)
        alike[box.right - box.left, b"".join(box.of(grid).tobytes() for grid in grids)].append(box)
    crops: list[str] = []
    hidden: list[Box] = []
    for box, *copies in alike.values():
        width = box.right - box.left + 1
        crop = rows(grids, box, ruler=width > RULED_WIDTH)
        cells = (crop.count("\n") + 1) * width
        if len(crops) < MAX_CROPS and cells <= room:
            again = f", and the same at {_boxes(copies)}" if copies else ""
            crops.append(f"{box}{again}\n{crop}")
            room -= cells
        else:
            hidden += [box, *copies]
    if hidden:
        crops.append(f"not shown: {_boxes(hidden)}")
    return "\n".join(crops)


def _boxes(boxes: Sequence[Box]) -> str:
    return ", ".join(map(str, boxes[:MAX_PLACES])) + _more(len(boxes), MAX_PLACES)


def object_list(found: Iterable[Obj]) -> str:
    """Objects grouped by their look, each with the (y, x) of its top left corner. See `whole_objects`."""
    kinds: dict[str, list[Obj]] = defaultdict(list)
    for one in found:
        kinds[one.sprite].append(one)
    lines = [
        f"{look(group[0])} at {' '.join(map(place, group[:MAX_PLACES]))}{_more(len(group), MAX_PLACES)}"
        for group in list(kinds.values())[:MAX_KINDS]
    ]
    return "\n".join(lines) + _more(len(kinds), MAX_KINDS)


def patch_list(cells: Grid, limit: int) -> str:
    """The boxes around the largest patches of non-zero cells."""
    return "; ".join(map(extent, sorted(objects(cells, 0, diagonal=True), key=lambda patch: -patch.size)[:limit]))


def tile_map(grid: Grid) -> str:
    on = lattice(grid)
    tiles, legend = read_tiles(grid, on)
    entries = [f"{symbol} '{sprite}'" for symbol, sprite in legend.items()]
    return "\n".join([str(on), *tiles, *entries[:MAX_KINDS]])


def action_list(actions: Sequence[Action], limit: int = 80) -> str:
    return " ".join(map(str, actions[:limit])) + _more(len(actions), limit)


def _more(count: int, limit: int) -> str:
    return f" +{count - limit} more" if count > limit else ""
