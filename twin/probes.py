"""Exploring: which step marked unknown to try next."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from twin.contract import Hook
from twin.frames import Action
from twin.space import Space, actions_of


class Probe(NamedTuple):
    """The way to an untried step, and what the twin guesses of it."""

    actions: list[Action]
    wins: bool
    fatal: bool
    reveals: float


def probes_of(space: Space, reached: Hook) -> list[Probe]:
    fatal = space.twin.game_over
    return [
        Probe(actions_of(path), bool(reached(guess)), bool(fatal(guess)), reveals)
        for guess, path, reveals in space.found.unknowns
    ]


def best_probe(probes: Sequence[Probe], last: Action) -> Probe | None:
    """A guessed win, else the safe probe that reveals most per action. Ties go straight on from the `last` action."""

    def rank(probe: Probe) -> tuple[bool, bool, float, int]:
        turns = sum(a != b for a, b in pairwise([last, *probe.actions]))
        worth = 1 if probe.wins else probe.reveals
        return not probe.wins, probe.fatal, -worth / len(probe.actions), turns

    return min(probes, key=rank, default=None)
