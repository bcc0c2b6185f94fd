"""A desk with a twin on it: all that the twin's author can touch."""

from collections.abc import Sequence

from twin.authors.desk import Author, Desk
from twin.authors.plans import Plans
from twin.authors.settings import BenchSettings
from twin.authors.spans import span
from twin.changes import Fit
from twin.counterexamples import Counterexample, first_causes, rank
from twin.frames import Action
from twin.goals import Candidate
from twin.journal.entries import Aim
from twin.journal.history import History
from twin.sandbox.base import Sandbox
from twin.sandbox.inspector import Inspector
from twin.sandbox.predictor import Predictor
from twin.sandbox.searcher import Search, Searcher
from twin.verdict import Verdict
from twin.version import IDENTITY, Twin


class Workbench(Desk):
    def __init__(
        self, history: History, sandbox: Sandbox, settings: BenchSettings, author: Author["Workbench"], name: str
    ) -> None:
        super().__init__(history, sandbox, settings)
        self.author, self.author_name = author, name
        self.predictor, self.inspector, self._searcher = Predictor(sandbox), Inspector(sandbox), Searcher(sandbox)
        self._plans = Plans(self._searcher, self.predictor, settings.search_limits)
        self.last_fit = Fit(IDENTITY)
        self._fitted: object = None  # what that fit was given
        self._verdict = Verdict("")

    @property
    def twin(self) -> Twin:
        return self.history.twin

    @property
    def has_authors_own_twin(self) -> bool:
        return self.history.twins.written_by == self.author_name or self.twin.source == IDENTITY.source

    def verdict(self) -> Verdict:
        """The gate's verdict on the current twin and the whole log."""
        if (self._verdict.twin, self._verdict.entries) != (self.twin.id, len(self.log)):
            with span("replay", twin=self.twin.id, frames=len(self.log)) as traced:
                self._verdict = self.predictor.replay(self.twin, self.log)
                traced["clean"] = self._verdict.clean
        return self._verdict

    def install(self, twin: Twin, why: str, by: str | None = None) -> Verdict:
        if twin.id != self.twin.id:
            self.history.record(self.history.twins.change_to(twin, by or self.author_name, why))
        return self.verdict()

    def rewrite(self, source: str, why: str, by: str | None = None) -> Verdict:
        """Most facts are found again from the log, as they may now be wrong. They are kept if that is too slow."""
        earlier = self.twin
        self.install(Twin(source, earlier.kept_across_edit(), earlier.draws), why, by)
        verdict = self.fit_facts(from_start=True)
        if self.last_fit.out_of_time and not verdict.clean and earlier.facts != earlier.kept_across_edit():
            self.install(
                Twin(source, {**earlier.facts, **self.twin.facts}, self.twin.draws), "earlier facts kept", by="facts"
            )
            return self.fit_facts()
        return verdict

    def fit_facts(self, from_start: bool = False) -> Verdict:
        """Every repair that needs no author: holes, `learn`, skins, small mends, and memorising what was watched."""
        verdict, settings = self.verdict(), self.settings
        patches = settings.has_skins and not (self.author.plans_for_itself and self.has_authors_own_twin)
        watched = self.history.watch_list.spans if patches else []
        may_help = verdict.takes_facts or (patches and not verdict.clean)
        if not (settings.facts and may_help) or self._fitted == (self.twin.id, len(self.log), watched):
            return verdict
        was_fitted = (self.twin.facts or self.twin.draws) and not from_start
        start = min(verdict.mismatches, default=verdict.transitions) if was_fitted else 0
        mend = patches and self.twin.source != IDENTITY.source
        fit = self.last_fit = self.lab.fit(self.twin, self.log, start, watched=watched, mend=mend, skins=settings.skins)
        self._fitted = fit.twin.id, len(self.log), watched
        if fit.twin.id != self.twin.id:
            self.history.record(self.history.twins.change_to(fit.twin, "facts", "facts fitted to the log", fit.changes))
        return self.verdict()

    def counterexamples(self) -> list[Counterexample]:
        verdict = self.verdict()
        shown = [at for at in first_causes(verdict) if at not in verdict.errors]
        return rank(verdict, self.log, self.predictor.frames(self.twin, self.log, shown) if shown else {})

    def search(self, until: str | None = None) -> Search:
        return self._plans.search(self.twin, self.log, until)

    def candidates(self) -> list[Candidate]:
        if self.settings.discovery == "off":
            return []
        with span("discovery"):
            return self._searcher.discover(self.twin, self.log, self.settings.discovery_limits, self.settings.discovery)

    def probe(self, actions: Sequence[Action], why: str, for_goal: bool = False) -> None:
        """Asks the graph to try these actions, as far as the first surprise."""
        self.history.record(Aim("goal" if for_goal else "probe", why, list(actions)))
