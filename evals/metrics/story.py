"""A run retold action by action, from its journal alone. Measurements and reports both start here."""

from dataclasses import dataclass

from twin.frames import Action, Grid, unpack
from twin.journal.entries import Aim, Answer, Brief, Claim, Entry, Message, Notes, Reply, ToolResult, TwinChange
from twin.journal.history import History
from twin.journal.storage import Journal, Row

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
        self.twin_changes: list[TwinChange] = []  # one for each version
        self.all_notes: list[tuple[int, str]] = []  # with the actions taken by then, as are the messages
        self.all_messages: list[tuple[int, Message]] = []
        self._claimed: tuple[int, Aim | None] = 0, None  # the latest claim's place, and the aim that it served

    @property
    def committed(self) -> list[Step]:
        """The steps that came with a prediction: all of Twin's, and none of a baseline's."""
        return [step for step in self.steps if step.packed_prediction]

    def apply(self, row: Row) -> Entry:
        aim, seen = self.agenda.aim, len(self.foresight.seen)
        entry = super().apply(row)
        match entry:
            case Claim():
                self._claimed = row.seq, aim if aim and aim.purpose == entry.purpose else None
            case Answer() if claim := self.playthrough.answered:
                self._add_step(claim, first_seen=len(self.foresight.seen) > seen)
            case TwinChange():
                self.twin_changes.append(entry)
            case Notes():
                self.all_notes.append((len(self.log) - 1, entry.text))
            case Brief() | Reply() | ToolResult():
                self.all_messages.append((len(self.log) - 1, entry))
        return entry

    def _add_step(self, claim: Claim, first_seen: bool) -> None:
        (before, answer), (seq, aim), spent = self.log[-2:], self._claimed, self.conversation.spent
        step = Step(
            n=len(self.log) - 1,
            seq=seq,
            action=answer.action,
            level=before.level,
            purpose=claim.purpose,
            why=aim.why if aim else "",
            version=len(self.versions) - 1,
            packed_prediction=claim.frame,
            called_win=claim.goal,
            ends_route=aim is not None and bool(aim.why) and len(aim.actions) == 1,
            exact=self.playthrough.as_predicted,
            first_seen=first_seen,
            cleared=answer.cleared,
            tokens=spent["input"] + spent["output"],
            dollars=spent["dollars"],
        )
        self.steps.append(step)
