"""Repairs that need no author. A wrong entry goes to draws, the step bar, holes, `learn`, watching and mending.

This sees the log, so it runs apart from the predictor, and all that it hands back is facts.
"""

import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

import numpy as np

from twin.bar_fitting import BarFitter
from twin.changes import Change, Mask, Span, box_of, slices
from twin.contract import TWIN_FAULTS, Simulator, explain, grid_of
from twin.dice import dice
from twin.draw_fitting import DrawFitter
from twin.draws import Picks
from twin.facts import facts
from twin.frames import SIZE, Grid
from twin.hole_fitting import HoleFitter, level_of, name_of
from twin.kit.sprites import draw, text
from twin.log import Transition
from twin.looks import looks
from twin.mending import Mender
from twin.rehearsal import Rehearsal, count
from twin.script import advance
from twin.sightings import Clash

LESSONS_PER_ENTRY = 3
DOUBTING_SECONDS = 0.3  # spent after a repair on ruling out other values of the holes
WATCHED_DOUBTING_SECONDS = 0.005  # less, since watching repairs on every action
OUT_OF_TIME = "it ran out of time: narrow the holes' ranges, or make parse and render quicker"


class Fitter:
    """Follows one log with one twin. Each repair goes on from where the last one stopped."""

    def __init__(
        self, twin: Simulator, log: Iterable[Transition] = (), draws: Mapping[int, Picks] | None = None
    ) -> None:
        self.rehearsal = Rehearsal(twin, draws)
        self.rehearsal.extend(log)
        self.holes, self.bars = HoleFitter(self.rehearsal), BarFitter(self.rehearsal)
        self.draws, self.mender = DrawFitter(self.rehearsal), Mender(self.rehearsal)
        self.done = 0  # the entries that are known to be right
        self.fault: str | None = None
        self.changes: list[Change] = []
        self._lessons: Counter[int] = Counter()
        self._watched: Sequence[Span] = ()
        self._may_mend = False

    def repair(
        self, at: int, seconds: float, watched: Sequence[Span] = (), mend: bool = False, skins: bool = True
    ) -> None:
        """Changes the facts until the log replays, or nothing helps. Entries from `at` on are looked at again."""
        rehearsal, deadline = self.rehearsal, time.process_time() + seconds
        self.holes.deadline, self._watched, self._may_mend, rehearsal.learns_skins = deadline, watched, mend, skins
        self.draws.deadline = deadline
        self.fault, self.changes, self._lessons = None, [], Counter()
        at = min(at, len(rehearsal.log) - 1)
        self._drop_patches_past_the_log()
        self._go_back_to(min(at, self.done))
        try:
            while self.done < len(rehearsal.log):
                if time.process_time() > deadline:
                    self.fault = OUT_OF_TIME
                    break
                if not self._advance(self.done, may_be_news=self.done >= rehearsal.began[at]):
                    if time.process_time() > deadline:
                        self.fault = OUT_OF_TIME
                    self._draw_the_rest()
                    break
        finally:
            self._write_skins()
        if any(change.kind in ("hole", "bar", "learned") for change in self.changes):
            self._drop_needless_patches()

    def undetermined(self) -> list[str]:
        only_watched = bool(self.changes) and all(change.kind == "memorised" for change in self.changes)
        holes = self.holes.undetermined(self.done, WATCHED_DOUBTING_SECONDS if only_watched else DOUBTING_SECONDS)
        return [*map(name_of, holes), *self.bars.undetermined(self.done)]

    def _advance(self, index: int, may_be_news: bool) -> bool:
        """Passes an entry, or changes a fact for its sake. False if it stays wrong."""
        if not self._draw(index):
            return False
        if self.done < index:  # earlier draws were revised
            return True
        try:
            clash: Clash | None = self.rehearsal.clash(index, learn=True)
        except TWIN_FAULTS:
            clash = None
        if clash and not clash.wrong.any():
            if not (may_be_news and self._was_guessed(index) and self._learn(index)):
                self.done = index + 1
            return True
        # What a wrong frame seems to show of new skins is not to be trusted while other facts are tried.
        self.rehearsal.sightings.forget_from(index)
        wrong = clash.wrong if clash else None
        watched = self._watched_cells(index)
        only_watched = wrong is not None and not (wrong & ~watched).any()
        # The bar and the holes go first, or `learn` would take a misdrawn step bar for news.
        if wrong is not None and (self._retract(index) or self._note(self.bars.fit(index, wrong))):
            return True
        if self._fit_holes(index, wrong, quickly=only_watched) or self._learn(index):
            return True
        if clash is None:
            return False
        if self._memorise(index, clash.wrong & watched):
            return True
        self.rehearsal.clash(index, learn=True)  # so that a counterexample shows the new skins too
        if clash.skins:
            keys = ", ".join(repr(key)[:80] for key, _, _ in clash.skins[:4])
            self.fault = (
                f"at #{index} a known skin has other pixels: {keys}. It is misplaced, or its key says too little"
            )
            return False
        if not self._may_mend:
            return False
        self._write_skins()
        return self._note(self.mender.mend(index, clash.wrong))

    def _draw(self, index: int) -> bool:
        """Records what a step drew. False if one of the ways that its draws can fall crashes the twin."""
        rehearsal = self.rehearsal
        try:
            rehearsal.state(index)
        except TWIN_FAULTS:
            return True  # the other repairs meet the same crash
        if not (dice.used or rehearsal.script[index].picks):
            return True
        try:
            redrawn = self.draws.fit(index, self._watched_cells(index))
        except TWIN_FAULTS as error:
            self.fault = f"at #{index}: {explain(error)}"
            return False
        if redrawn:
            self._go_back_to(redrawn.start)
            self._note([Change("drawn", index, "chance")])
        return True

    def _draw_the_rest(self) -> None:
        """Gives each step after a wrong entry its nearest outcome, so that the verdict shows only true mismatches."""
        for index in range(self.done + 1, len(self.rehearsal.log)):
            if time.process_time() > self.draws.deadline:
                return
            with suppress(*TWIN_FAULTS):
                if dice.used:
                    self.draws.fit(index, revise=False)

    def _note(self, changes: Iterable[Change]) -> bool:
        """Keeps only the latest hole, bar, lesson or draw of a name, and the first sight of a skin."""
        changes = list(changes)
        named = {(one.kind, one.name) for one in changes if one.kind in ("hole", "bar", "learned", "drawn")}
        self.changes = [change for change in self.changes if (change.kind, change.name) not in named]
        told = {change.name for change in self.changes if change.kind == "skin"}
        self.changes += [change for change in changes if change.kind != "skin" or change.name not in told]
        return bool(changes)

    def _write_skins(self) -> None:
        self._note(self.rehearsal.sightings.write())

    def _go_back_to(self, index: int) -> None:
        self.done = index
        self.rehearsal.sightings.forget_from(index)

    def _rules_changed(self, level: int | None) -> None:
        """Skins may have been seen under other keys, and draws made from other options, so both are found again."""
        self.holes.reopen(level)
        if "skin" in looks.called or dice.used:
            self._go_back_to(0 if level is None else min(self.rehearsal.levels[level].start, self.done))

    def _fit_holes(self, index: int, wrong: Mask | None, quickly: bool) -> bool:
        values = self.holes.fit(index, wrong, quickly)
        for key in values:
            self._rules_changed(level_of(key))
        return self._note(Change("hole", index, name_of(key), value) for key, value in values.items())

    def _was_guessed(self, index: int) -> bool:
        """A step marked unknown is news even when its guess was right."""
        rehearsal = self.rehearsal
        if "learn" not in rehearsal.twin.hooks or not rehearsal.log[index].action.id or self._lessons[index]:
            return False
        state, facts.step_unknown = rehearsal.state(index - 1), 0
        advance(rehearsal.twin, state, rehearsal.script[index]._replace(first_frame=None))
        return bool(facts.step_unknown)

    def _learn(self, index: int) -> bool:
        """Shows one entry to `learn`, and keeps the lesson unless the level then replays worse."""
        rehearsal, entry = self.rehearsal, self.rehearsal.log[index]
        if "learn" not in rehearsal.twin.hooks or not entry.action.id or self._lessons[index] >= LESSONS_PER_ENTRY:
            return False
        self._lessons[index] += 1
        shown = _shown_on_own_level(entry, rehearsal.frame(index - 1))
        if not shown:
            return False
        self._write_skins()
        state, kept = rehearsal.state(index - 1), dict(facts.data)
        facts.learning = looks.readable = True
        try:
            rehearsal.twin.call("learn", state, entry.action, shown[-1].copy(), shown[:-1])
        except TWIN_FAULTS:
            facts.replace(kept)
            raise
        finally:
            facts.learning = looks.readable = False
        changed = {key: value for key, value in facts.items() if key not in kept or kept[key] != value}
        if not changed:
            return False
        rehearsal.forget_states()
        level = rehearsal.log[index - 1].level
        if (broken := rehearsal.first_wrong(range(rehearsal.levels[level].start, index))) is not None:
            self.fault = f"what learn took from #{index} was dropped, as it made #{broken} wrong: {changed!r:.500}"
            facts.replace(kept)
            rehearsal.forget_states()
            return False
        self._rules_changed(level)
        return self._note(Change("learned", index, repr(key)[:80], repr(value)[:60]) for key, value in changed.items())

    def _watched_cells(self, index: int) -> Mask:
        cells = np.zeros((SIZE, SIZE), bool)
        for first, last, box in self._watched:
            if first <= index <= last:
                cells[slices(box)] = True
        return cells

    def _memorise(self, index: int, cells: Mask) -> bool:
        if not cells.any():
            return False
        _set_memorised(index, cells | _memorised_cells(index), self.rehearsal.frame(index))
        return self._note([Change("memorised", index, "watched", cells=count(cells), box=box_of(cells))])

    def _retract(self, index: int) -> bool:
        """Drops the patches that this entry refutes. A mend is then made again, more narrowly."""
        if index in looks.memorised:
            y, x, sprite = looks.memorised[index]
            real = self.rehearsal.frame(index)
            if (draw(real.copy(), sprite, y, x) != real).any():  # it came with the twin, from another log
                del looks.memorised[index]
                return True
        if not self._may_mend or (origin := self.mender.retract(index)) is None:
            return False
        self._go_back_to(min(origin, index))
        return True

    def _drop_patches_past_the_log(self) -> None:
        """A twin that was handed in may have some, from another log."""
        for entry in [entry for entry in looks.memorised if entry >= len(self.rehearsal.log)]:
            del looks.memorised[entry]

    def _drop_needless_patches(self) -> None:
        """A new fact may explain cells that were memorised."""
        for index in [index for index in looks.memorised if index < self.done]:
            real = self.rehearsal.frame(index)
            _set_memorised(index, _memorised_cells(index) & (grid_of(self.rehearsal.drawn(index)) != real), real)


def _memorised_cells(index: int) -> Mask:
    cells = np.full((SIZE, SIZE), -1, np.int8)
    if index in looks.memorised:
        y, x, sprite = looks.memorised[index]
        draw(cells, sprite, y, x)
    return cells >= 0


def _set_memorised(index: int, cells: Mask, frame: Grid) -> None:
    if cells.any():
        box = box_of(cells)
        looks.memorised[index] = box[0], box[1], text(np.where(cells, frame, -1).astype(np.int8)[slices(box)])
    else:
        del looks.memorised[index]


def _shown_on_own_level(entry: Transition, before: Grid) -> list[Grid]:
    """An action's grids, without those at the end that look more like the next level than like the last frame."""
    if not entry.starts:
        return [*entry.animation, entry.frame]
    shown, next_level = entry.animation, entry.frame
    while shown and count(shown[-1] != next_level) <= count(shown[-1] != before):
        shown.pop()
    return shown
