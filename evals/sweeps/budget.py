"""A budget for a whole sweep. Each round splits what is left evenly, so that parallel games cannot overdraw it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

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
            used, own = USED[name], self.each[name]
            left = max(total - sum(map(used, everyone)), 0)
            for place, (game, limits) in enumerate(zip(playing, allotted, strict=True)):
                share = left / len(playing) if name == "max_cost" else (int(left) + place) // len(playing)
                limit = max(used(game) + share, name == "max_tokens")  # no tokens at all would mean no limit
                limits[name] = limit if own is None else min(limit, own)
        return allotted

    def cut_short(self, game: Played, limits: Limits) -> bool:
        """Whether it was the game's share that stopped it, and not a limit of its own."""
        shared = {name: limits[name] for name in self.totals if limits[name] != self.each[name]}
        return game.status == "budget" and any(USED[name](game) >= (limit or 0) for name, limit in shared.items())

    def is_spent(self, everyone: list[Played]) -> bool:
        return any(total - sum(map(USED[name], everyone)) < 1e-6 for name, total in self.totals.items())
