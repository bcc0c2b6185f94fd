"""The limits on a whole sweep. What is left is split evenly, so that parallel games cannot overdraw it."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from twin.authors.chat.settings import DEFAULT_MAX_COST
from twin.evals.sweeps.results import Played, tokens

type Limits = dict[str, float | None]

USED: dict[str, Callable[[Played], float]] = {
    "max_actions": lambda game: game.actions,
    "max_tokens": tokens,
    "max_cost": lambda game: game.spent.dollars or 0,
}


@dataclass(frozen=True)
class Budget:
    totals: dict[str, float]  # by the name of the setting that limits one game
    each: Limits

    def allot(self, playing: list[Played], everyone: Iterable[Played]) -> list[Limits]:
        """The limits for each game that plays this round: what it has used, plus its share of what is left."""
        allotted, everyone = [dict(self.each) for _ in playing], list(everyone)
        for name, total in self.totals.items():
            used = USED[name]
            left = max(total - sum(map(used, everyone)), 0)
            for place, (game, limits) in enumerate(zip(playing, allotted, strict=True)):
                share = left / len(playing) if name == "max_cost" else (int(left) + place) // len(playing)
                limits[name] = min(used(game) + share, self._own_limit(name))
        return allotted

    def cut_short(self, game: Played, limits: Limits) -> bool:
        """Whether it was the game's share that stopped it, and not a limit of its own."""
        return game.status == "budget" and any(
            (limits[name] or 0) <= USED[name](game) < self._own_limit(name) for name in self.totals
        )

    def is_spent(self, everyone: list[Played]) -> bool:
        return any(total - sum(map(USED[name], everyone)) < 1e-6 for name, total in self.totals.items())

    def _own_limit(self, name: str) -> float:
        default = DEFAULT_MAX_COST if name == "max_cost" else math.inf
        return default if (limit := self.each[name]) is None else limit


class Clock:
    """Wall-clock time for one command. A game's share is fixed as it starts, so that those in the queue get theirs."""

    def __init__(self, seconds: float | None, each: float | None) -> None:
        self.seconds = math.inf if seconds is None else seconds
        self._each, self._deadline = each or math.inf, time.monotonic() + self.seconds

    @property
    def left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def allot(self, game: Played, turns: int) -> float | None:
        """The game's `max_seconds`, when its process has `turns` games left to play, this one included."""
        limit = min(game.seconds + self.left / turns, self._each)
        return None if limit == math.inf else max(limit, 0.001)

    def cut_short(self, game: Played, limit: float | None) -> bool:
        return game.status == "budget" and limit is not None and limit - 0.01 <= game.seconds < self._each
