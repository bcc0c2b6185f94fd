"""What happened between two frames, as whole objects that moved, came, went or were repainted."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from twin.authors.layout import Box
from twin.authors.notation import SPRITE_CELLS, colours, extent, grouped, look, name, place
from twin.authors.scrolling import aligned, scrolled
from twin.frames import COLOURS, Grid
from twin.kit import Obj, art, objects, rotate, text
from twin.scenes import COMMON_CELLS, Mask, clusters, colour_counts, cut_out, is_terrain, mask_of, pieces, upright

NEAR = 8  # specks look alike, so one that turns up farther away than this has not moved there
SPECK_CELLS = 3
NEW_SCENE = 0.4  # with this share of the frame changed, any likeness between objects is chance
MOST_ALIKE = 24  # more changed copies of one look than this are a texture
MOST_PAINTS = 4
OUTLINE = 2  # how far from a mover its outline or shadow may lie
BAR_RIM, BAR_THICKNESS, BAR_LENGTH, TICK_CELLS = 4, 3, 6, 8


class Move(NamedTuple):
    old: Obj
    new: Obj

    @property
    def shift(self) -> tuple[int, int]:
        return self.new.y - self.old.y, self.new.x - self.old.x

    @property
    def distance(self) -> int:
        return abs(self.shift[0]) + abs(self.shift[1])

    @property
    def turn(self) -> str:
        """How its look changed on the way, if it did."""
        if self.old.sprite == self.new.sprite:
            return ""
        for turns, word in ((1, " cw"), (3, " ccw"), (2, " reversed")):
            if text(rotate(self.old.sprite, turns)) == self.new.sprite:
                return word
        return " mirrored"


class Patch(NamedTuple):
    """A change that is not a move."""

    what: str
    cells: Obj


@dataclass
class Change:
    scroll: tuple[int, int] | None = None  # with one, every place is in the later frame's coordinates
    moves: list[Move] = field(default_factory=list)
    patches: list[Patch] = field(default_factory=list)
    ticks: list[Patch] = field(default_factory=list)  # of a bar along the frame's edge

    def items(self) -> list[tuple[str, str]]:
        """Each event as what and where."""
        told = [(f"view scrolled by ({self.scroll[0]},{self.scroll[1]})", "")] if self.scroll else []
        told += [(name(move.old), f"{place(move.old)}->{place(move.new)}{move.turn}") for move in self.moves]
        told += [(patch.what, place(patch.cells)) for patch in self.patches]
        return told + [(f"bar {tick.what}", place(tick.cells)) for tick in self.ticks]


def changes(before: Grid, after: Grid, limit: int = 8) -> str:
    """One line. Past `limit` kinds of patch, the smallest are told only by where they are."""
    return told(compare(before, after), limit) or "no change"


def told(change: Change, limit: int) -> str:
    kinds = list(dict.fromkeys(patch.what for patch in change.patches))[:limit]
    shown = [patch for patch in change.patches if patch.what in kinds]
    rest = [("also", extent(patch.cells)) for patch in change.patches if patch.what not in kinds]
    return "; ".join(grouped(Change(change.scroll, change.moves, shown, change.ticks).items() + rest))


def beside(before: Grid, predicted: Grid, real: Grid) -> str:
    """What the game did and what the twin did on one step, less what both did. Empty if they agree."""
    if np.array_equal(predicted, real):
        return ""
    game, twin = compare(before, real).items(), compare(before, predicted).items()
    only_game, only_twin = [item for item in game if item not in twin], [item for item in twin if item not in game]
    if not only_game and not only_twin:
        return f"twin>game: {changes(predicted, real)}"
    game_words = "; ".join(grouped(only_game)) or ("nothing more" if game else "no change")
    twin_words = "; ".join(grouped(only_twin)) or ("nothing more" if twin else "no change")
    return f"game: {game_words}\ntwin: {twin_words}"


def compare(before: Grid, after: Grid) -> Change:
    before, after = (np.where((grid >= 0) & (grid < COLOURS), grid, -1).astype(np.int8) for grid in (before, after))
    if np.array_equal(before, after):
        return Change()
    if shift := scrolled(before, after):
        before = aligned(before, after, shift)
    ticks = _ticks(before, after)
    before = np.where(mask_of((tick.cells for tick in ticks), before.shape), after, before)
    counts = np.minimum(colour_counts(before), colour_counts(after))
    moves = _moves(before, after, counts) if 0 < (before != after).mean() < NEW_SCENE else []
    return Change(shift, moves, _patches(before, after, moves, np.flatnonzero(counts >= COMMON_CELLS)), ticks)


def _ticks(before: Grid, after: Grid) -> list[Patch]:
    """A few cells by the frame's edge that lengthen or shorten a thin line."""
    ticks = []
    for part in clusters(before != after, gap=0):
        if part.sum() > TICK_CELLS or part[BAR_RIM:-BAR_RIM, BAR_RIM:-BAR_RIM].any():
            continue
        old, new = cut_out(before, part), cut_out(after, part)
        lines = [*_holding(pieces(before), old), *_holding(pieces(after), new)]
        if len(colours(old) + colours(new)) == 2 and any(map(_is_bar, lines)):
            ticks.append(Patch(f"{colours(old)}>{name(new)}", new))
    # The same cells gained at one end of a line and lost at the other are the line moving.
    return [tick for tick in ticks if not any(other.what[:3] == tick.what[2::-1] for other in ticks)]


def _holding(found: Iterable[Obj], part: Obj) -> list[Obj]:
    return [o for o in found if o.colour == part.colour and 0 <= part.y - o.y < o.h and 0 <= part.x - o.x < o.w]


def _is_bar(found: Obj) -> bool:
    return min(found.h, found.w) <= BAR_THICKNESS and max(found.h, found.w) >= BAR_LENGTH


def _moves(before: Grid, after: Grid, counts: np.ndarray) -> list[Move]:
    """Sprites that stand free are matched whole. Those that touch something are matched piece by piece."""
    ground = np.flatnonzero(counts >= COMMON_CELLS)
    old, new = (set(objects(grid, ground, multicolour=True, diagonal=True)) for grid in (before, after))
    changed = before != after
    whole = _pairs(_touched(old - new, changed), _touched(new - old, changed), turning=True)
    left, reached = mask_of((m.old for m in whole), before.shape), mask_of((m.new for m in whole), before.shape)
    old, new = set(pieces(before)), set(pieces(after))
    by_shift = defaultdict(list)
    loose = _pairs(_apart_from(old - new, left), _apart_from(new - old, reached), turning=False)
    holes = _within((move.old for move in whole), before.shape)
    loose = [move for move in loose if not (move.old.colour in ground and holes[move.old.y, move.old.x])]
    for move in [*loose, *(move for move in whole if not move.turn)]:
        by_shift[move.shift].append(move.old)
    moves = [move for move in whole if move.turn]
    for (dy, dx), parts in by_shift.items():
        for mask in clusters(mask_of(parts, before.shape), gap=0):
            mover = cut_out(before, mask)
            move = Move(mover, mover._replace(y=mover.y + dy, x=mover.x + dx))
            # Floor that is covered here and uncovered there seems to move the other way.
            rarest = counts[before[mask]].min()
            floor = rarest >= COMMON_CELLS and counts[after[mask & changed]].min(initial=rarest) < rarest
            if not floor and (move.old in (m.old for m in whole) or not _is_scrap(mask, before, after, ground)):
                moves.append(move)
    moves.sort(key=lambda move: (-move.old.size, move.old))
    return [move for move in moves if not any(_is_trim(move, other, before.shape) for other in moves)]


def _within(found: Iterable[Obj], shape: tuple[int, ...], margin: int = 0) -> Mask:
    """The boxes around some objects."""
    mask = np.zeros(shape, bool)
    for top, left, bottom, right in (Box.around(one, margin) for one in found):
        mask[top : bottom + 1, left : right + 1] = True
    return mask


def _is_trim(move: Move, other: Move, shape: tuple[int, ...]) -> bool:
    """Whether a small mover is only a shadow or a detail of a larger one."""
    if move.shift != other.shift or move.old.size * 4 > other.old.size:
        return False
    return bool(_within([other.old], shape, OUTLINE)[mask_of([move.old], shape)].all())


def _is_scrap(mask: Mask, before: Grid, after: Grid, ground: np.ndarray) -> bool:
    """Whether a piece is a small part of a larger change, where a like piece nearby is only chance."""
    around = next((part for part in clusters((before != after) | mask, gap=0) if (part & mask).any()), mask)
    lost = around & ~np.isin(before, ground)
    return bool(mask.sum() <= SPECK_CELLS or (mask.sum() < 2 * NEAR and mask.sum() * 2 < lost.sum()))


def _touched(found: Iterable[Obj], mask: Mask) -> list[Obj]:
    return sorted(o for o in found if mask[o.y : o.y + o.h, o.x : o.x + o.w][art(o.sprite) >= 0].any())


def _apart_from(found: set[Obj], mask: Mask) -> list[Obj]:
    return sorted(found.difference(_touched(found, mask)))


def _pairs(gone: Sequence[Obj], came: Sequence[Obj], turning: bool) -> list[Move]:
    """Like is paired with like: far apart only if there is no other, else the shift that most share goes first."""
    alike: dict[str, tuple[list[Obj], list[Obj]]] = defaultdict(lambda: ([], []))
    for side, found in enumerate((gone, came)):
        for one in found:
            alike[upright(one.sprite) if turning else one.sprite][side].append(one)
    options = []
    for olds, news in alike.values():
        if max(len(olds), len(news)) <= MOST_ALIKE:
            for move in (Move(old, new) for old in olds for new in news):
                certain = len(olds) == len(news) and move.old.size > SPECK_CELLS and (turning or len(olds) == 1)
                # Thin corners and edges are all turned copies of one another.
                wiry = move.old.size * 5 < move.old.h * move.old.w * 2 and move.old.sprite != move.new.sprite
                if (certain or move.distance <= NEAR) and not (wiry and move.distance > OUTLINE):
                    options.append(move)
    votes = Counter(move.shift for move in options)
    moves: list[Move] = []
    for move in sorted(options, key=lambda move: (move.distance > NEAR, -votes[move.shift], move.distance)):
        if all(move.old != other.old and move.new != other.new for other in moves):
            moves.append(move)
    return moves


def _patches(before: Grid, after: Grid, moves: Sequence[Move], ground: np.ndarray) -> list[Patch]:
    """What the moves leave unexplained, largest first. The floor under a mover is no news, but an object there is."""
    left, reached = mask_of((m.old for m in moves), before.shape), mask_of((m.new for m in moves), before.shape)
    uncovered, covered = left & ~reached, reached & ~left
    floor = np.union1d(ground, np.intersect1d(after[uncovered], before[covered]))
    changed = before != after
    patches = []
    for word, grid, under in (("over ", before, covered), ("off ", after, uncovered)):
        things = under & changed & ~np.isin(grid, floor)
        if things.any():
            things &= ~mask_of((o for o in pieces(grid) if is_terrain(o) and not _is_bar(o)), grid.shape)
        patches += [Patch(word + look(found), found) for found in (cut_out(grid, part) for part in clusters(things))]
    for part in clusters(changed & ~left & ~reached & ~_outlines(before, after, moves, floor)):
        patches += [_patch(before, after, paint, ground) for paint in _by_paint(before, after, part)]
    return sorted(patches, key=lambda patch: -patch.cells.size)


def _outlines(before: Grid, after: Grid, moves: Sequence[Move], floor: np.ndarray) -> Mask:
    """Cells beside a mover that went along with it, such as an outline in the colour of a wall."""
    explained = np.zeros(before.shape, bool)
    for move in moves:
        ys, xs = np.nonzero(_within([move.old], before.shape, OUTLINE))
        to_ys, to_xs = ys + move.shift[0], xs + move.shift[1]
        inside = (to_ys >= 0) & (to_ys < before.shape[0]) & (to_xs >= 0) & (to_xs < before.shape[1])
        source, target = (ys[inside], xs[inside]), (to_ys[inside], to_xs[inside])
        carried = before[source] == after[target]
        explained[source] |= carried & np.isin(after[source], floor)
        explained[target] |= carried & np.isin(before[target], floor)
    return explained


def _by_paint(before: Grid, after: Grid, part: Mask) -> list[Mask]:
    """A patch too large to spell out is split by old and new colour, if there are few such pairs."""
    box = cut_out(after, part)
    paints = before.astype(int) * COLOURS + after
    found = np.unique(paints[part])
    if (box.h * box.w <= SPRITE_CELLS and not is_terrain(box)) or len(found) > MOST_PAINTS:
        return [part]
    return [part & (paints == paint) for paint in found]


def _patch(before: Grid, after: Grid, part: Mask, ground: np.ndarray) -> Patch:
    old, new = cut_out(before, part), cut_out(after, part)
    was_ground, is_ground = np.isin(before[part], ground).all(), np.isin(after[part], ground).all()
    if was_ground and not is_ground:
        return Patch(f"+{look(new)}", new)
    if is_ground and not was_ground:
        return Patch(f"-{look(old)}", old)
    if len(colours(new)) > 1 and new.h * new.w <= SPRITE_CELLS:
        return Patch(f"now '{text(Box.around(new).of(after))}'", new)
    return Patch(f"{colours(old)}>{look(new)}", new)
