"""What the log has not yet covered: kinds of object that are new, and actions never tried."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from twin.frames import CLICK, UNDO, Action, Grid, unpack
from twin.kit.shapes import Obj, objects
from twin.kit.sprites import art
from twin.log import Log, level_start
from twin.scenes import COMMON_CELLS, colour_counts, is_terrain, mask_of, pieces, surroundings, upright, whole_objects

RECENT_FRAMES, OLDER_FRAMES = 100, 400  # how many are searched for an earlier sighting
FIGURE_CELLS = 5  # anything smaller is a corner or a scrap as often as a figure
SPRITE_CELLS = 4
EDGE = 2  # an object this close to the edge may be partly out of view


def pattern(found: Obj) -> str:
    """An object's look, whichever way it faces. Terrain and bars are known by colour alone."""
    return f"{found.colour:x}" if is_terrain(found) else f"sprite {upright(found.sprite)}"


def new_kinds(log: Log) -> list[Obj]:
    """One example of each kind of object on this level's first frame that no earlier level showed.

    Outlines, sizes and digits differ on every level, so a new shape alone is no news. A new colour is, and so is
    a figure in a colour that only plain boxes had.
    """
    start = level_start(log)
    frame = log[start].frame
    fresh = _unseen(log, start, {trait for piece in pieces(frame) for trait in _coarse_traits(piece, frame)})
    marked = mask_of((piece for piece in pieces(frame) if fresh & _coarse_traits(piece, frame)), frame.shape)
    return _one_of_each([found for found in whole_objects(frame) if marked[mask_of([found], frame.shape)].any()])


def new_kinds_at(log: Log, at: int) -> list[Obj]:
    """The kinds of object that frame `at` shows for the first time in the run.

    Within a level a new shape is news too, once it stands clear of fog, walls, the edge and other objects.
    """
    frame = log[at].frame
    fresh = _unseen(log, at, set(_traits(log[at].packed_frame)))
    if not fresh:
        return []
    recoloured = mask_of((piece for piece in pieces(frame) if f"{piece.colour:x}" in fresh), frame.shape)
    reshaped = mask_of((piece for piece in pieces(frame) if pattern(piece) in fresh), frame.shape)
    found = []
    for one in whole_objects(frame):
        mask = mask_of([one], frame.shape)
        uncut = not (mask[:EDGE].any() or mask[-EDGE:].any() or mask[:, :EDGE].any() or mask[:, -EDGE:].any())
        clear = uncut and one.size >= SPRITE_CELLS and len(np.unique(surroundings(frame, mask))) == 1
        if recoloured[mask].any() or (clear and reshaped[mask].mean() > 0.5):
            found.append(one)
    return _one_of_each(found)


def _coarse_traits(piece: Obj, frame: Grid) -> set[str]:
    figure = FIGURE_CELLS <= piece.size < piece.h * piece.w and not is_terrain(piece)
    if figure and colour_counts(frame)[piece.colour] < COMMON_CELLS:
        return {f"{piece.colour:x}", f"figure {piece.colour:x}"}
    return {f"{piece.colour:x}"}


@lru_cache(maxsize=2048)
def _traits(packed_frame: str) -> frozenset[str]:
    """The colours, figures and shapes in a frame. Terrain can be of any shape, so it counts as a figure."""
    found = pieces(unpack(packed_frame)[0])
    figures = {f"figure {piece.colour:x}" for piece in found if FIGURE_CELLS <= piece.size < piece.h * piece.w}
    return frozenset({*figures, *(f"{piece.colour:x}" for piece in found), *map(pattern, found)})


def _unseen(log: Log, at: int, traits: set[str]) -> set[str]:
    for earlier in _earlier(log, at):
        if not traits:
            break
        traits = traits - _traits(log[earlier].packed_frame)
    return traits


def _earlier(log: Log, at: int) -> Iterator[int]:
    """The latest entries first. Older ones are thinned by a power of two, so that the same ones stay cached."""
    recent = max(at - RECENT_FRAMES, 0)
    yield from reversed(range(recent, at))
    stride = 1 << (recent // OLDER_FRAMES).bit_length()
    yield from (index for index in reversed(range(recent)) if index % stride == 0 or log[index].cleared)


def _one_of_each(found: list[Obj]) -> list[Obj]:
    return list({pattern(one): one for one in reversed(found)}.values())[::-1]


def untried(log: Log) -> list[Action]:
    """Buttons not yet pressed on this level, then a click on each pattern on screen not yet clicked on it."""
    steps = range(level_start(log) + 1, len(log))
    pressed = {log[at].action.id for at in steps}
    actions = [Action(button) for button in log[-1].available if button not in {0, CLICK, UNDO, *pressed}]
    if CLICK in log[-1].available:
        clicks = {(log[at - 1].digest, log[at].action): at for at in steps if log[at].action.id == CLICK}
        clicked = {_pattern_under(log, at) for at in clicks.values()}
        kinds = {pattern(found): found for found in sorted(objects(log[-1].frame), key=lambda found: found.size)}
        actions += [Action(*found.click) for kind, found in kinds.items() if kind not in clicked]
    return actions


def _pattern_under(log: Log, at: int) -> str:
    _, x, y = log[at].action
    boxes = (o for o in objects(log[at - 1].frame) if 0 <= y - o.y < o.h and 0 <= x - o.x < o.w)
    return pattern(next(o for o in boxes if art(o.sprite)[y - o.y, x - o.x] >= 0))
