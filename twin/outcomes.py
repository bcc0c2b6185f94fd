"""Everything that one step of a twin can lead to."""

from collections.abc import Hashable, Iterator
from random import Random
from typing import NamedTuple

from twin.contract import ContractError, Simulator, State
from twin.dice import Roll, dice
from twin.draws import Pick
from twin.frames import Action

MAX_BRANCHES = 4096


class Branch(NamedTuple):
    """One way for a step's draws to fall."""

    probability: float
    state: State
    rolls: list[Roll]


def branches(twin: Simulator, state: State, action: Action) -> Iterator[Branch]:
    """Runs the step once for each way, counting through the options as an odometer does."""
    picks: list[Pick] = []
    odds: list[list[float]] = []  # of each roll that the next branch shares with the last
    for _ in range(MAX_BRANCHES):
        after, rolls = dice.step(twin.step, state, action, picks)
        if [len(roll.options) for roll in rolls[: len(odds)]] != [*map(len, odds)]:
            raise ContractError("the same state and draws gave other options: step must not use globals or `random`")
        odds += (dice.odds.of(name, options) for name, options, _ in rolls[len(odds) :])
        probability = 1.0
        for roll, chances in zip(rolls, odds, strict=True):
            probability *= chances[roll.taken]
        yield Branch(probability, after, rolls)
        while odds and rolls[len(odds) - 1].taken == len(odds[-1]) - 1:
            odds.pop()
        if not odds:
            return
        picks = [("", roll.taken, 0) for roll in rolls[: len(odds)]]
        picks[-1] = "", picks[-1][1] + 1, 0
    raise ContractError(f"a step's draws can fall in over {MAX_BRANCHES:,} ways: draw only for what can matter or show")


def outcomes(twin: Simulator, state: State, action: Action) -> list[tuple[float, State]]:
    """Each distinct state with its probability, the likeliest first."""
    merged: dict[Hashable, tuple[float, State]] = {}
    for probability, after, _ in branches(twin, state, action):
        key = identity(twin, after)
        merged[key] = (probability + merged[key][0] if key in merged else probability), after
    return sorted(merged.values(), key=lambda outcome: -outcome[0])


def sample(twin: Simulator, state: State, action: Action, random: Random) -> State:
    """One outcome, drawn by the learned odds, for the cost of one step."""
    dice.random = random
    try:
        return twin.step(state, action)
    finally:
        dice.random = None


def identity(twin: Simulator, state: State) -> Hashable:
    """The state itself, or its key if it does not hash."""
    key: Hashable = state
    try:
        hash(key)
    except TypeError:
        if "key" not in twin.hooks:
            raise
        key = twin.hooks["key"](state)
    return key
