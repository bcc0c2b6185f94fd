"""Learns skins. Each sighting narrows what the cells of the skins at one place can be: a colour, or transparent."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from twin.changes import Change, Mask, box_of
from twin.frames import COLOURS, SIZE, Grid
from twin.kit.sprites import text
from twin.looks import looks
from twin.tracing import NO_CELL, Name, Numbers, Trace, Tracer

# What a cell can still be is a set of bits: one for each colour, and one for transparent.
CLEAR = 1 << COLOURS
ANYTHING = 2 * CLEAR - 1


class Sighting(NamedTuple):
    cells: tuple[int, ...]  # topmost first
    ground: int
    colour: int  # what the game showed


class Clash(NamedTuple):
    """Where a frame is wrong however the skins are filled in, and the skins that are on top there."""

    wrong: Mask
    skins: list[Name]


class Sightings:
    def __init__(self) -> None:
        self.tracer = Tracer()
        self._options: dict[int, int] = {}
        self._bearing_on: dict[int, list[Sighting]] = defaultdict(list)
        self._known: dict[Sighting, None] = {}  # in order
        self._narrowings: list[tuple[int, int]] = []  # a cell, and its options before, so that they can be undone
        self._marks: dict[int, tuple[int, int]] = {}  # by entry: the lengths of those two before it
        self._latest: Numbers | None = None  # the frame last taken in, since most of the next is the same
        self._stale: dict[Name, Change | None] = {}  # skins to write again, each with the sighting to report

    def check(self, trace: Trace, frame: Grid, hidden: Mask) -> Clash:
        mark = self._mark()
        clash, _ = self._take(trace, frame, hidden)
        self._undo(mark)
        return clash

    def learn(self, entry: int, trace: Trace, frame: Grid, hidden: Mask) -> Clash:
        """Takes in all of a frame that does not clash with what is known."""
        mark = self._marks.setdefault(entry, self._mark())
        clash, table = self._take(trace, frame, hidden)
        self._latest = None if clash.wrong.any() else table
        for name in dict.fromkeys(self.tracer.owners[cell] for cell, _ in self._narrowings[mark[1] :]):
            if not self._stale.get(name):
                cells = self.tracer.skins[name]
                place = ((trace.layers >= cells.flat[0]) & (trace.layers <= cells.flat[-1])).any(0)
                box = box_of(place.reshape(SIZE, SIZE)) if place.any() else None
                self._stale[name] = Change("skin", entry, repr(name[0])[:80], box=box)
        return clash

    def forget_from(self, entry: int) -> None:
        if later := [at for at in self._marks if at >= entry]:
            mark = min(self._marks.pop(at) for at in later)
            self._stale |= dict.fromkeys(self.tracer.owners[cell] for cell, _ in self._narrowings[mark[1] :])
            self._undo(mark)
            self._latest = None

    def write(self) -> Iterator[Change]:
        """Brings the facts up to date with the sightings."""
        stale, self._stale = self._stale, {}
        for name, change in stale.items():
            pixels, old = self._pixels(name), looks.skins.get(name)
            if (pixels < 0).all():
                looks.skins.pop(name, None)
            elif text(pixels) != old:
                looks.skins[name] = text(pixels)
                if change:
                    yield change._replace(value="refined" if old else "new", cells=int((pixels >= 0).sum()))

    def _take(self, trace: Trace, frame: Grid, hidden: Mask) -> tuple[Clash, Numbers]:
        real, shown = frame.ravel(), ~hidden.ravel()
        skinned = (trace.layers != NO_CELL).any(0)
        wrong, clashing = shown & ~skinned & (trace.ground != real), []
        table = np.vstack([trace.layers, trace.ground, np.where(shown, real, -1)])
        fresh = shown & skinned
        if self._latest is not None and self._latest.shape == table.shape:
            fresh &= (table != self._latest).any(0)
        places = defaultdict(list)
        for place, column in zip(np.flatnonzero(fresh).tolist(), table[:, fresh].T.tolist(), strict=True):
            places[tuple(column)].append(place)
        # Where one frame shows a key in two ways, the commoner is learned and the other is the counterexample.
        for *cells, ground, colour in sorted(places, key=lambda column: -len(places[column])):
            sighting = Sighting(tuple(cell for cell in cells if cell != NO_CELL), ground, colour)
            if sighting not in self._known and not self._add(sighting):
                wrong[places[(*cells, ground, colour)]] = True
                clashing.append(self.tracer.owners[self._blamed(sighting)])
        return Clash(wrong.reshape(SIZE, SIZE), list(dict.fromkeys(clashing))), table

    def _blamed(self, sighting: Sighting) -> int:
        """The topmost cell that is known to be solid, if any is."""
        return next((cell for cell in sighting.cells if not self._can(cell) & CLEAR), sighting.cells[0])

    def _add(self, sighting: Sighting) -> bool:
        """Narrows the cells' options until all sightings agree. If they cannot, nothing changes."""
        mark = self._mark()
        self._known[sighting] = None
        for cell in sighting.cells:
            self._bearing_on[cell].append(sighting)
        pending = [sighting]
        while pending:
            cells, ground, colour = pending.pop()
            for depth, cell in enumerate(cells):
                shows_through = self._may_show(cells[depth + 1 :], ground, colour)
                options = self._can(cell) & (1 << colour | (CLEAR if shows_through else 0))
                if not options:
                    self._undo(mark)
                    return False
                if options != self._can(cell):
                    self._narrowings.append((cell, self._can(cell)))
                    self._options[cell] = options
                    pending += self._bearing_on[cell]
                if options != CLEAR:
                    break
        return True

    def _can(self, cell: int) -> int:
        return self._options.get(cell, ANYTHING)

    def _may_show(self, cells: tuple[int, ...], ground: int, colour: int) -> bool:
        for cell in cells:
            if self._can(cell) & 1 << colour:
                return True
            if not self._can(cell) & CLEAR:
                return False
        return ground == colour

    def _must_show(self, cells: tuple[int, ...], ground: int, colour: int) -> bool:
        for cell in cells:
            if self._can(cell) & ~CLEAR & ~(1 << colour):
                return False
            if not self._can(cell) & CLEAR:
                return True
        return ground == colour

    def _pixels(self, name: Name) -> Grid:
        """A cell that has always matched what lay under it is taken for transparent, unless the whole skin has."""
        cells = self.tracer.skins[name]
        solid, sheer = [], []
        for cell in cells.ravel().tolist():
            options = self._options.get(cell, CLEAR)
            solid.append((options & ~CLEAR).bit_length() - 1)
            sheer.append(-1 if options & CLEAR and self._matches_beneath(cell, solid[-1]) else solid[-1])
        return np.array(sheer if max(sheer, default=-1) >= 0 else solid, np.int8).reshape(cells.shape)

    def _matches_beneath(self, cell: int, colour: int) -> bool:
        return all(
            self._must_show(cells[cells.index(cell) + 1 :], ground, colour)
            for cells, ground, shown in self._bearing_on.get(cell, ())
            if shown == colour
        )

    def _mark(self) -> tuple[int, int]:
        return len(self._known), len(self._narrowings)

    def _undo(self, mark: tuple[int, int]) -> None:
        while len(self._known) > mark[0]:
            for cell in self._known.popitem()[0].cells:
                self._bearing_on[cell].pop()
        while len(self._narrowings) > mark[1]:
            cell, options = self._narrowings.pop()
            if options == ANYTHING:
                del self._options[cell]
            else:
                self._options[cell] = options
