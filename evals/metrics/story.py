"""A run retold action by action, from its journal alone. Measurements and reports both start here."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from twin.frames import Action, Grid, unpack
from twin.graph import runs
from twin.journal.history import Body, History
from twin.journal.storage import Entry, Journal

PROBES = ("probe", "unknown", "candidate")


@dataclass(frozen=True, slots=True)
class Step:
    """Action `n`, and what was believed before it was sent."""

    n: int
    seq: int  # of its claim in the journal
    action: Action
    level: int
    purpose: str
    why: str
    version: int
    packed_prediction: str | None  # a baseline predicts nothing
    called_win: bool  # by the twin's own goal_reached
    ends_route: bool  # the last of the actions that an aim listed
    exact: bool
    first_seen: bool  # this action had not been taken on this frame before
    cleared: bool
    tokens: int  # spent so far, as are dollars
    dollars: float

    @property
    def prediction(self) -> Grid | None:
        return unpack(self.packed_prediction)[0] if self.packed_prediction else None

    @property
    def mismatch(self) -> bool:
        return self.packed_prediction is not None and not self.exact


class Story(History):
    """A history that also keeps what play has no more use for."""

    def __init__(self, journal: Journal) -> None:
        super().__init__(journal)
        self.steps: list[Step] = []
        self.fact_changes: list[tuple[Body, list[str]]] = []  # per version: set, and dropped
        self.all_notes: list[tuple[int, str]] = []  # with the actions taken by then
        self.pairs: set[tuple[str, Action]] = set()  # frames, by digest, and the actions taken on them
        self._intent: Body = {}
        self._total = self.spent()

    @classmethod
    def read(cls, folder: Path | str, journal_url: str | None = None) -> "Story":
        with closing(runs.journal_of(Path(folder).resolve(), journal_url)) as journal:
            story = cls(journal)
            story.sync()
        return story

    @property
    def committed(self) -> list[Step]:
        """The steps that came with a prediction: all of Twin's, and none of a baseline's."""
        return [step for step in self.steps if step.packed_prediction]

    def apply(self, entry: Entry) -> None:
        claim, aim, exact = self.claim, self.aim, self.exact
        listed = len(aim.actions) if aim else 0
        super().apply(entry)
        if entry.kind == "claim" and self.claim:
            why = aim.why if aim and aim.purpose == self.claim["purpose"] else ""
            where = {"seq": entry.seq, "version": len(self.versions) - 1}
            self._intent = where | {"why": why, "ends_route": bool(why) and listed == 1}
        elif entry.kind == "answer" and claim:
            self._add_step(claim, exact=self.exact > exact)
        elif entry.kind == "twin":
            body = entry.body
            self.fact_changes.append((body["set"], body["drop"]))
        elif entry.kind == "notes":
            self.all_notes.append((len(self.log) - 1, self.notes))
        elif entry.kind == "reply":
            self._total = self.spent()

    def _add_step(self, claim: Body, exact: bool) -> None:
        before, answer = self.log[-2:]
        pair = before.digest, answer.action
        step = Step(
            n=len(self.log) - 1,
            action=answer.action,
            level=before.level,
            purpose=claim["purpose"],
            packed_prediction=claim.get("frame"),
            called_win=bool(claim.get("goal")),
            exact=exact,
            first_seen=pair not in self.pairs,
            cleared=answer.cleared,
            tokens=self._total["input"] + self._total["output"],
            dollars=self._total["dollars"],
            **self._intent,
        )
        self.steps.append(step)
        self.pairs.add(pair)
