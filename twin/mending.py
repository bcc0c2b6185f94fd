"""The harness's own repair of a small surprise: the smallest rule about the twin's drawing that holds on the log."""

from collections.abc import Iterator

import numpy as np

from twin.changes import Change, Mask, box_of, slices
from twin.contract import TWIN_FAULTS, grid_of
from twin.frames import CLICK, RESET, SIZE, Action, Grid
from twin.kit.shapes import label
from twin.kit.sprites import art, text
from twin.looks import looks
from twin.patches import Mend, is_patched
from twin.rehearsal import Rehearsal, count

MAX_CELLS = 64
MAX_SPOTS = 4
MAX_MENDS = 64  # each is looked for in every frame
MAX_RECURRENCES = 2  # earlier mended surprises on the level that were recent, or nearby
RECENT_ENTRIES, NEARBY_CELLS = 8, 3
SPECK = 2  # this few cells are never taken for an object
LARGEST_SPRITE = 400  # a larger region of one colour is ground
MARGINS = (1, 2, 4)


class Mender:
    def __init__(self, rehearsal: Rehearsal) -> None:
        self.rehearsal = rehearsal

    def mend(self, index: int, wrong: Mask) -> list[Change]:
        """Mends all that is wrong at an entry, or nothing. A wrong first frame holds something new, so it is left."""
        if self.rehearsal.began[index] == index or count(wrong) > MAX_CELLS or len(looks.mends) >= MAX_MENDS:
            return []
        spots = _spots(wrong)
        if len(spots) > MAX_SPOTS or self._recurs(index, spots) or self._is_another_state(index, wrong, spots):
            return []
        drawn = dict(self._drawings(index))
        changes = []
        for spot in spots:
            box = box_of(spot)
            mend = next(mend for mend in self._rules(index, spot, drawn) if self._breaks_at(mend, drawn) is None)
            looks.mends[index, *box[:2]] = mend
            changes.append(Change("mended", index, mend.scope, cells=count(spot), box=box))
        return changes

    def retract(self, index: int) -> int | None:
        """Drops the mends that an entry refutes, and returns the earliest entry that one of them was for."""
        drawn = {index: self.rehearsal.drawn(index)}
        refuted = [key for key, mend in looks.mends.items() if self._breaks_at(Mend(*mend), drawn) is not None]
        for key in refuted:
            del looks.mends[key]
        return min((entry for entry, _, _ in refuted), default=None)

    def _drawings(self, index: int) -> Iterator[tuple[int, bytes]]:
        """The twin's frames on the whole log, or past `index` as far as it does not crash."""
        try:
            for at, entry in enumerate(self.rehearsal.log):
                if at < index and not is_patched(at):  # known to be right, so it need not be drawn again
                    yield at, self.rehearsal.real[at]
                elif entry.phase != "won":
                    yield at, self.rehearsal.drawn(at)
        except TWIN_FAULTS:
            if at <= index:
                raise

    def _rules(self, index: int, spot: Mask, drawn: dict[int, bytes]) -> Iterator[Mend]:
        """From the most general to one that always holds, as it ends where the log refutes it."""
        predicted, fix = grid_of(drawn[index]), np.where(spot, self.rehearsal.frame(index), -1).astype(np.int8)
        windows = [slices(box_of(spot), margin) for margin in MARGINS]
        placed = [Mend(text(predicted[at]), text(fix[at]), (at[0].start, at[1].start)) for at in windows]
        for mend in placed:
            if len(np.unique(art(mend.seen))) > 1:  # plain ground is no key
                yield mend._replace(place=None)
        yield from placed
        for_now = placed[0]._replace(first=index)
        yield for_now
        yield for_now._replace(last=(self._breaks_at(for_now, drawn) or 0) - 1)

    def _breaks_at(self, mend: Mend, drawn: dict[int, bytes]) -> int | None:
        fix = art(mend.fix)
        for index, pixels in drawn.items():
            for corner in mend.corners(pixels, index, self.rehearsal.began[index]):
                box = corner[0], corner[1], fix.shape[0], fix.shape[1]
                if (self.rehearsal.frame(index)[slices(box)] != fix)[fix >= 0].any():
                    return index
        return None

    def _recurs(self, index: int, spots: list[Mask]) -> bool:
        level, near = self.rehearsal.levels[self.rehearsal.log[index].level], np.zeros((SIZE, SIZE), bool)
        for spot in spots:
            near[slices(box_of(spot), NEARBY_CELLS)] = True
        earlier = {
            entry
            for entry, y, x in looks.mends
            if level.start <= entry < index and (index - entry <= RECENT_ENTRIES or near[y, x])
        }
        return len(earlier) > MAX_RECURRENCES

    def _is_another_state(self, index: int, wrong: Mask, spots: list[Mask]) -> bool:
        """Whether the surprise looks like a fault in the rules, and not in the drawing."""
        rehearsal = self.rehearsal
        before, drawn, real = rehearsal.frame(index - 1), grid_of(rehearsal.drawn(index)), rehearsal.frame(index)
        predicted = np.where(wrong, drawn, real).astype(np.int8)
        mostly_unforeseen = count(wrong) > max(SPECK, 2 * count((real != before) & ~wrong))
        return (
            mostly_unforeseen
            or _sprite_is_misplaced(predicted, real, wrong)
            or any(_never_came(before, predicted, real, spot) for spot in spots)
            or any(count(other != real) < count(drawn != real) for other in self._others(index))
        )

    def _others(self, index: int) -> Iterator[Grid]:
        """What the twin would draw had it stayed as it was, or taken another button."""
        rehearsal, twin = self.rehearsal, self.rehearsal.twin
        before = rehearsal.state(index - 1)
        yield twin.render(before)
        for button in set(rehearsal.log[index - 1].available) - {RESET.id, CLICK}:
            try:
                yield twin.render(twin.step(before, Action(button)))
            except TWIN_FAULTS:
                continue


def _never_came(before: Grid, predicted: Grid, real: Grid, spot: Mask) -> bool:
    """Whether the twin changed a place where the game shows no change, or only plain ground."""
    was, drawn, shown = (grid[slices(box_of(spot))] for grid in (before, predicted, real))
    return count(spot) > SPECK and bool((drawn != was).any() and ((shown == was).all() or np.ptp(shown) == 0))


def _spots(wrong: Mask) -> list[Mask]:
    """The wrong cells, in groups that are at most two cells apart."""
    grown = wrong.copy()
    for y, x in np.argwhere(wrong).tolist():
        grown[slices((y, x, 1, 1), 1)] = True
    groups = label(grown)
    return [wrong & (groups == group) for group in np.unique(groups[wrong])]


def _sprite_is_misplaced(predicted: Grid, real: Grid, wrong: Mask) -> bool:
    """Whether a shape that the twin drew wrongly is shown elsewhere: shifted, or partly hidden further off."""

    def shapes(grid: Grid) -> list[tuple[int, int, Mask]]:
        groups = label(grid, diagonal=True)
        masks = [groups == group for group in np.unique(groups[wrong])]
        return [(int(grid[mask][0]), count(mask), mask) for mask in masks if count(mask) <= LARGEST_SPRITE]

    shown = shapes(real)
    for colour, size, mask in shapes(predicted):
        for other_colour, other_size, other in shown:
            box = box_of(mask)
            is_alike = max(size, other_size) <= 2 * min(size, other_size) and box != box_of(other)
            if colour == other_colour and (is_alike or not other[slices(box, 1)].any()):
                return True
    return False
