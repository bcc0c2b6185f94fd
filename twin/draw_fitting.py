"""Finds the draws that explain the log. A draw may not show at once, so a later frame can revise it."""

import math
import time
from collections.abc import Hashable, Iterator
from random import Random
from typing import NamedTuple

from twin.changes import Mask
from twin.contract import TWIN_FAULTS, State
from twin.dice import picks_of
from twin.outcomes import Branch, branches, identity
from twin.rehearsal import CRASH, NOWHERE, Rehearsal, count
from twin.script import advance

REVISING_SECONDS = 10  # for one entry, so that the other repairs still have time


class Misfit(NamedTuple):
    """How badly a state fits an entry, the gravest first."""

    cells: int
    ending: bool  # the state's goal or game over is not the game's
    excused_cells: int  # those only watched, or on a winning board


EXACT = Misfit(0, False, 0)


class DrawFitter:
    def __init__(self, rehearsal: Rehearsal) -> None:
        self.rehearsal = rehearsal
        self.deadline = math.inf

    def fit(self, index: int, watched: Mask = NOWHERE, revise: bool = True) -> range:
        """Records the draws that explain an entry, or else its nearest outcome. Returns the entries drawn anew."""
        rehearsal, entry = self.rehearsal, self.rehearsal.log[index]
        if not index or not entry.action.id:
            return range(0)
        misfit, changed = self._fit_step(index, watched)
        ends_wrongly = misfit.ending and (entry.cleared or entry.phase == "game_over")
        if revise and (misfit.cells or ends_wrongly) and (path := self._revision(index, watched)):
            start = index + 1 - len(path)
            for at, branch in enumerate(path, start):
                rehearsal.set_draw(at, branch.rolls)
            return range(start, index + 1)
        return range(index, index + changed)

    def _fit_step(self, index: int, watched: Mask) -> tuple[Misfit, bool]:
        """The best that the step's own draws can do, and whether they had to change for that."""
        rehearsal, cue = self.rehearsal, self.rehearsal.script[index]
        before, best, better = rehearsal.state(index - 1), None, None
        stepped, _, rolls = advance(rehearsal.twin, before, cue._replace(first_frame=None))
        if picks_of(rolls) == cue.picks:
            rehearsal.set_draw(index, rolls)
            best = self._misfit(index, stepped, watched)
        if best != EXACT:
            for branch in self._branches(index, before):
                misfit = self._misfit(index, branch.state, watched)
                if best is None or misfit < best:
                    best, better = misfit, branch
                if best == EXACT:
                    break
        if better:
            rehearsal.set_draw(index, better.rolls)
        return best or EXACT, better is not None

    def _revision(self, index: int, watched: Mask) -> list[Branch]:
        """Other draws for the latest steps that explain every frame up to this one, going no further back than needed.

        This is a depth-first search, taken up where the recorded draws leave it. No state is tried twice at an entry.
        """
        rehearsal, deadline = self.rehearsal, min(self.deadline, time.process_time() + REVISING_SECONDS)
        tried: set[tuple[int, Hashable]] = set()

        def fits(at: int, state: State) -> bool:
            if (key := (at, identity(rehearsal.twin, state))) in tried:
                return False
            tried.add(key)
            misfit = self._misfit(at, state, watched if at == index else NOWHERE)
            if misfit.cells or not misfit.ending:
                return not misfit.cells
            # A wrong goal leaves a replay clean, so it must not bar draws where no others do better.
            if at == index:
                return not rehearsal.log[at].cleared and rehearsal.log[at].phase == "playing"
            return self._ends_wrongly(at, rehearsal.state(at))

        for start in range(index - 1, rehearsal.began[index - 1], -1):
            if not rehearsal.script[start].picks:
                continue
            tried.add((start, identity(rehearsal.twin, rehearsal.state(start))))
            path: list[Branch] = []
            untried = [self._branches(start, rehearsal.state(start - 1))]
            while untried:
                if time.process_time() > deadline:
                    return []
                at = start + len(path)
                if (branch := next((one for one in untried[-1] if fits(at, one.state)), None)) is None:
                    del untried[-1], path[-1:]
                elif at == index:
                    return [*path, branch]
                else:
                    path.append(branch)
                    untried.append(self._branches(at + 1, branch.state))
        return []

    def _branches(self, index: int, before: State) -> Iterator[Branch]:
        """Shuffled by their odds. If draws that look alike always went to the first, the odds would drift its way."""
        random, found = Random(index), branches(self.rehearsal.twin, before, self.rehearsal.log[index].action)
        return iter(sorted(found, key=lambda branch: -branch.probability / random.expovariate()))

    def _misfit(self, index: int, state: State, watched: Mask) -> Misfit:
        rehearsal, entry = self.rehearsal, self.rehearsal.log[index]
        try:
            ending = self._ends_wrongly(index, state)
            if entry.cleared:
                board = entry.winning_board
                return Misfit(0, ending, 0 if board is None else count(rehearsal.render(index - 1, state) != board))
            wrong = rehearsal.clash(index, state=state).wrong
        except TWIN_FAULTS:
            return Misfit(CRASH, True, 0)
        return Misfit(count(wrong & ~watched), ending, count(wrong & watched))

    def _ends_wrongly(self, index: int, state: State) -> bool:
        twin, entry = self.rehearsal.twin, self.rehearsal.log[index]
        if "goal_reached" in twin.hooks and bool(twin.goal_reached(state)) != entry.cleared:
            return True
        if entry.cleared or "game_over" not in twin.hooks:
            return False
        return bool(twin.game_over(state)) != (entry.phase == "game_over")
