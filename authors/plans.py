"""Searches, and keeps what they found, so that no search runs twice."""

from dataclasses import replace

from twin.authors.spans import span
from twin.frames import Action
from twin.limits import Limits
from twin.log import Log
from twin.sandbox.predictor import Predictor
from twin.sandbox.searcher import Search, Searcher
from twin.version import Twin


class Plans:
    def __init__(self, searcher: Searcher, predictor: Predictor, limits: Limits) -> None:
        self._searcher, self._predictor, self._limits = searcher, predictor, limits
        self._position: tuple[str, str, int] | None = None
        self._found_here: dict[str | None, Search] = {}  # by target
        self._last_plan: tuple[str, int, Search] | None = None  # the source, and the log's length when it was found

    def search(self, twin: Twin, log: Log, until: str | None) -> Search:
        if self._position != (position := (twin.rules_id, twin.draws.hash, len(log))):
            self._position, self._found_here = position, {}
        if until not in self._found_here:
            kept = None if until else self._rest_of_last_plan(twin, log)
            found = self._found_here[until] = kept or self._search_anew(twin, log, until)
            if found.plan and not until:
                self._last_plan = twin.source, len(log), found
        return self._found_here[until]

    def _search_anew(self, twin: Twin, log: Log, until: str | None) -> Search:
        with span("search", until=until) as traced:
            search = self._searcher.plan(twin, log, self._limits, until)
            traced["outcome"] = search.outcome
        return search

    def _rest_of_last_plan(self, twin: Twin, log: Log) -> Search | None:
        """If play has kept to it with no draw, and it still reaches the goal under the present facts."""
        if not self._last_plan or self._last_plan[0] != twin.source:
            return None
        _, start, search = self._last_plan
        taken: list[Action] = [entry.action for entry in log[start:]]
        if taken != search.plan[: len(taken)] or any(entry.cleared for entry in log[start:]):
            return None
        if twin.draws.since(start):
            return None
        rest = search.plan[len(taken) :]
        for count, step in enumerate(self._predictor.predict(twin, log, rest)[0], 1):
            if step.outcomes:
                break
            if step.goal:
                return replace(search, plan=rest[:count])
            if step.game_over:
                break
        return None
