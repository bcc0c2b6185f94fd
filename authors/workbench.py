"""All that an author can touch: the log, the twin and the sandbox. The game is not here."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Protocol

from twin.counterexamples import Counterexample, first_causes, rank
from twin.fitting import OUT_OF_TIME
from twin.frames import Action
from twin.goals import Candidate
from twin.journal.history import Aim, History
from twin.log import Log
from twin.sandbox.base import Sandbox
from twin.sandbox.lab import Lab
from twin.sandbox.predictor import Predictor
from twin.sandbox.searcher import Search, Searcher
from twin.verdict import Verdict
from twin.version import Twin


class Author(Protocol):
    def turn(self, bench: "Workbench") -> None:
        """One step of work at a wall: for a model, one reply and its tool calls."""


class Workbench:
    def __init__(self, history: History, sandbox: Sandbox, author: str, search_seconds: float, vision: bool) -> None:
        self.history, self.author, self.search_seconds, self.vision = history, author, search_seconds, vision
        self.sandbox = sandbox
        self.predictor, self.lab, self._searcher = Predictor(sandbox), Lab(sandbox), Searcher(sandbox)
        self.fitting_fault: str | None = None
        self._verdict = Verdict("")
        self._searches: dict[tuple[str, int, str | None], Search] = {}

    @property
    def log(self) -> Log:
        return self.history.log

    @property
    def twin(self) -> Twin:
        return self.history.twin

    @property
    def briefed(self) -> bool:
        """Whether the author reads briefs. `builtin` reads the log itself."""
        return self.author != "builtin"

    @property
    def wall(self) -> str:
        return "GoalWall" if self.verdict().clean else "DynamicsWall"

    def verdict(self) -> Verdict:
        """The gate's verdict on the current twin and the whole log."""
        if (self._verdict.twin, self._verdict.entries) != (self.twin.id, len(self.log)):
            self._verdict = self.predictor.replay(self.twin, self.log)
        return self._verdict

    def install(self, twin: Twin, why: str, by: str | None = None) -> Verdict:
        if twin.id != self.twin.id:
            self.history.record_all([self.history.twin_entry(twin, by or self.author, why)])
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
        verdict, self.fitting_fault = self.verdict(), None
        if verdict.takes_facts:
            start = min(verdict.mismatches, default=verdict.transitions) if self.twin.facts and not from_start else 0
            fit = self.lab.fit(self.twin, self.log, start)
            self.fitting_fault = fit.fault
            return self.install(fit.twin, "facts fitted to the log", by="facts")
        return verdict

    def counterexamples(self) -> list[Counterexample]:
        verdict = self.verdict()
        shown = [at for at in first_causes(verdict) if at not in verdict.errors]
        return rank(verdict, self.log, self.predictor.frames(self.twin, self.log, shown) if shown else {})

    def search(self, until: str | None = None) -> Search:
        question = self.twin.id, len(self.log), until
        if question not in self._searches:
            self._searches = {question: self._searcher.plan(self.twin, self.log, self.search_seconds, until)}
        return self._searches[question]

    def candidates(self) -> list[Candidate]:
        return self._searcher.discover(self.twin, self.log, self.search_seconds / 2)

    def aim(self, aim: Aim) -> None:
        self.history.record("aim", **asdict(aim))

    def probe(self, actions: Sequence[Action], why: str, for_goal: bool = False) -> None:
        """Asks the graph to try these actions, as far as the first surprise."""
        self.aim(Aim("goal" if for_goal else "probe", why, list(actions)))
