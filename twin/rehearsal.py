"""A twin beside the real frames, with its states kept, so that a change of facts can be tried cheaply."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from twin.changes import Mask
from twin.contract import TWIN_FAULTS, Simulator, State, grid_of
from twin.dice import Roll, dice, picks_of
from twin.draws import Picks
from twin.facts import facts
from twin.frames import CELLS, SIZE, Grid
from twin.log import Transition
from twin.looks import looks
from twin.patches import is_patched, patches
from twin.script import Cue, script_of, walk
from twin.sightings import Clash, Sightings

CRASH = CELLS + 1  # counted as more wrong cells than any frame has
NOWHERE = np.zeros((SIZE, SIZE), bool)
KEPT_TRIALS = 32

type Attempts = dict[int, list[State]]  # by the entry that was parsed


class Rehearsal:
    def __init__(self, twin: Simulator, draws: Mapping[int, Picks] | None = None) -> None:
        self.twin = twin
        self._given_draws = draws
        self._redrawn_from: int | None = None
        self._parsed_at: list[int] = []  # for each entry, where its state goes back to: with `reset`, past any RESET
        self.log: list[Transition] = []
        self.script: list[Cue] = []
        self.real: list[bytes] = []
        self.began: list[int] = []  # for each entry, the first of its attempt
        self.levels: dict[int, range] = {}
        self.used: dict[int, float | None] = {}  # for each entry drawn, what `step_bar` was given
        self.sightings = Sightings()
        self.learns_skins = True
        self._attempts: Attempts = {}
        self._other_attempts: dict[Hashable, Attempts] = {}  # by the values of the holes that the rules read
        self._read_by_parse: set[Hashable] = set()
        self._read_by_step: set[Hashable] = set()
        self._suspect = 0  # the entry that was last found wrong

    def extend(self, entries: Iterable[Transition]) -> None:
        for index, entry in enumerate(entries, len(self.log)):
            self.log.append(entry)
            self.real.append(entry.frame.tobytes())
            self.began.append(index if entry.starts or not index else self.began[-1])
            self.levels[entry.level] = range(self.levels.get(entry.level, [index])[0], index + 1)
        self.script += script_of(self.log, len(self.script), self._given_draws)
        for index in range(len(self._parsed_at), len(self.log)):
            carries_on = self.began[index] < index or (self.script[index].retries and "reset" in self.twin.hooks)
            self._parsed_at.append(self._parsed_at[-1] if carries_on else index)

    def set_draw(self, index: int, rolls: Sequence[Roll]) -> None:
        dice.odds.note(index, rolls)
        if (picks := picks_of(rolls)) == self.script[index].picks:
            return
        self.script[index] = self.script[index]._replace(picks=picks)
        self._redrawn_from = index if self._redrawn_from is None else min(index, self._redrawn_from)
        parsed_at = self._parsed_at[index]
        for attempts in (self._attempts, *self._other_attempts.values()):
            del attempts.get(parsed_at, [])[index - parsed_at :]

    def take_new_draws(self) -> tuple[int, list[tuple[int, Picks]]] | None:
        """The first entry whose draws have changed since the last call, and all draws from there on."""
        start, self._redrawn_from = self._redrawn_from, None
        if start is None:
            return None
        return start, [(index, cue.picks) for index, cue in enumerate(self.script[start:], start) if cue.picks]

    def frame(self, index: int) -> Grid:
        return grid_of(self.real[index])

    def state(self, index: int) -> State:
        began = self._parsed_at[index]
        states = self._attempts.setdefault(began, [])
        try:
            if not states:
                facts.holes_read = self._read_by_parse
                states += (passage.state for passage in walk(self.twin, [self.script[began]]))
            facts.holes_read = self._read_by_step
            cues = self.script[began + len(states) : index + 1]
            states += (passage.state for passage in walk(self.twin, cues, states[-1]))
        finally:
            facts.holes_read = None
        looks.level = self.log[index].level
        return states[index - began]

    def forget_states(self) -> None:
        self._attempts, self._other_attempts = {}, {}
        self.twin.parsed.clear()

    def find_cached_holes(self, index: int) -> None:
        """A hole that is read on a first pass to an entry and not on a second sits in a cache of the twin's own.

        Such a cache is kept in the parsed state, so the level must be parsed again whenever that hole changes.
        """
        self.twin.parsed.clear()
        passes: list[set[Hashable]] = [set(), set()]
        for read in passes:
            facts.holes_read = read
            with suppress(*TWIN_FAULTS):
                *_, last = walk(self.twin, self.script[self._parsed_at[index] : index + 1])
                self.twin.pixels(last.state)
        facts.holes_read = None
        self._read_by_parse |= passes[0] - passes[1]

    def set_holes(self, values: Mapping[Hashable, Any]) -> None:
        facts.data.update(values)
        self._switch_states(values)

    def restore(self, kept: Mapping[Hashable, Any], holes: Iterable[Hashable]) -> None:
        """Puts back the values that some holes had, or their lack of one."""
        holes = list(holes)
        for key in holes:
            facts.data.pop(key, None)
        facts.data.update({key: kept[key] for key in holes if key in kept})
        self._switch_states(holes)

    def _switch_states(self, holes: Iterable[Hashable]) -> None:
        """Takes up the states that go with the holes' new values. Holes that only `render` reads change none."""
        if not self._read_by_parse.isdisjoint(holes):
            self.twin.parsed.clear()
        elif self._read_by_step.isdisjoint(holes):
            return
        values = frozenset((key, facts.get(key)) for key in self._read_by_parse | self._read_by_step)
        self._attempts = self._other_attempts[values] = self._other_attempts.pop(values, {})
        if len(self._other_attempts) > KEPT_TRIALS:
            del self._other_attempts[next(iter(self._other_attempts))]

    def render(self, index: int, state: State) -> Grid:
        """Any state of that entry's level."""
        looks.level = self.log[index].level
        return self.twin.render(state)

    def drawn(self, index: int, state: State = None) -> bytes:
        """The twin's own frame, with no patches."""
        state = self.state(index) if state is None else state
        looks.level, looks.used = self.log[index].level, None
        pixels = self.twin.pixels(state)
        self.used[index] = looks.used
        return pixels

    def clash(self, index: int, learn: bool = False, state: State = None) -> Clash:
        """What is wrong at an entry, beyond what skins can take in. With `learn`, they take it in.

        A `state` is judged in place of the one that the recorded draws lead to.
        """
        state = self.state(index) if state is None else state
        pixels, real = self.drawn(index, state), self.frame(index)
        has_skins = self.learns_skins and "skin" in looks.called
        if self.log[index].phase == "won":  # the last winning board is not compared
            return Clash(NOWHERE, [])
        if pixels == self.real[index] and not is_patched(index) and not (learn and has_skins):
            return Clash(NOWHERE, [])
        over = patches(pixels, index, self.began[index])
        hidden = over >= 0
        if has_skins:
            seen = self.sightings.tracer.trace(lambda: self.twin.render(state)), real, hidden
            wrong, skins = self.sightings.learn(index, *seen) if learn else self.sightings.check(*seen)
        else:
            wrong, skins = grid_of(pixels) != real, []
        return Clash(np.where(hidden, over != real, wrong), skins)

    def wrong(self, index: int) -> Mask | None:
        """None if the twin crashes."""
        try:
            return self.clash(index).wrong
        except TWIN_FAULTS:
            return None

    def errors(self, index: int) -> int:
        return count(self.wrong(index))

    def first_wrong(self, entries: range) -> int | None:
        return next((index for index in entries if self.errors(index)), None)

    def holds(self, entries: range) -> bool:
        """The entry that refuted one trial often refutes the next, so it goes first."""
        if self._suspect in entries and self.errors(self._suspect):
            return False
        wrong = self.first_wrong(entries)
        if wrong is not None:
            self._suspect = wrong
        return wrong is None


def count(wrong: Mask | None) -> int:
    return CRASH if wrong is None else int(np.count_nonzero(wrong))
