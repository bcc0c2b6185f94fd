"""A desk with a twin on it: all that the twin's author can touch."""

from collections.abc import Sequence

from twin.authors.desk import Author, Desk
from twin.authors.settings import BenchSettings
from twin.counterexamples import Counterexample, first_causes, rank
from twin.fitting import OUT_OF_TIME
from twin.frames import Action
from twin.goals import Candidate
from twin.journal.entries import Aim
from twin.journal.history import History
from twin.sandbox.base import Sandbox
from twin.sandbox.predictor import Predictor
from twin.sandbox.searcher import Search, Searcher
from twin.verdict import Verdict
from twin.version import Twin


class Workbench(Desk):
    def __init__(
        self, history: History, sandbox: Sandbox, settings: BenchSettings, author: Author["Workbench"], name: str
    ) -> None:
        super().__init__(history, sandbox, settings)
        self.author, self.author_name = author, name
        self.predictor, self._searcher = Predictor(sandbox), Searcher(sandbox)
        self.fitting_fault: str | None = None
        self._verdict = Verdict("")
        self._fitted: tuple[str, int] | None = None
        self._searches: dict[tuple[str, int, str | None], Search] = {}

    @property
    def twin(self) -> Twin:
        return self.history.twin

    def verdict(self) -> Verdict:
        """The gate's verdict on the current twin and the whole log."""
        if (self._verdict.twin, self._verdict.entries) != (self.twin.id, len(self.log)):
            self._verdict = self.predictor.replay(self.twin, self.log)
        return self._verdict

    def install(self, twin: Twin, why: str, by: str | None = None) -> Verdict:
        if twin.id != self.twin.id:
            self.history.record(self.history.twins.change_to(twin, by or self.author_name, why))
        return self.verdict()

    def rewrite(self, source: str, why: str, by: str | None = None) -> Verdict:
        """Holes keep their values. What `learn` recorded may now be wrong, so it is kept only if too slow to redo."""
        earlier = self.twin
        self.install(Twin(source, earlier.holes), why, by)
        verdict = self.fit_facts(from_start=True)
        if self.fitting_fault == OUT_OF_TIME and not verdict.clean and earlier.facts != earlier.holes:
            self.install(Twin(source, {**earlier.facts, **self.twin.facts}), "earlier facts kept", by="facts")
            return self.fit_facts()
        return verdict

    def fit_facts(self, from_start: bool = False) -> Verdict:
        """Fits holes and calls `learn`, where the twin has them."""
        verdict = self.verdict()
        if verdict.takes_facts and self._fitted != (self.twin.id, len(self.log)):
            start = min(verdict.mismatches, default=verdict.transitions) if self.twin.facts and not from_start else 0
            fit = self.lab.fit(self.twin, self.log, start)
            fitted, self.fitting_fault = fit.twin, fit.fault
            self._fitted = fitted.id, len(self.log)
            return self.install(fitted, "facts fitted to the log", by="facts")
        return verdict

    def counterexamples(self) -> list[Counterexample]:
        verdict = self.verdict()
        shown = [at for at in first_causes(verdict) if at not in verdict.errors]
        return rank(verdict, self.log, self.predictor.frames(self.twin, self.log, shown) if shown else {})

    def search(self, until: str | None = None) -> Search:
        question = self.twin.id, len(self.log), until
        if question not in self._searches:
            seconds = self.settings.search_seconds
            self._searches = {question: self._searcher.plan(self.twin, self.log, seconds, until)}
        return self._searches[question]

    def candidates(self) -> list[Candidate]:
        return self._searcher.discover(self.twin, self.log, self.settings.search_seconds / 2)

    def probe(self, actions: Sequence[Action], why: str, for_goal: bool = False) -> None:
        """Asks the graph to try these actions, as far as the first surprise."""
        self.history.record(Aim("goal" if for_goal else "probe", why, list(actions)))
