"""What to try next, and whose turn it is."""

from dataclasses import replace

from twin.changes import Change
from twin.journal.entries import Aim, Answer, Brief, Claim, Entry, TwinChange
from twin.journal.playthrough import Playthrough


class Agenda:
    def __init__(self, playthrough: Playthrough) -> None:
        self.aim: Aim | None = None  # with only the actions not yet taken
        self.authors_turn = False  # from a brief until the author says what to try
        self.taken = 0  # actions sent for that aim
        self.show: list[str] = []  # what the author asked to see in the next brief
        self.onward: bool | None = None
        self.learned_at = -1  # the latest entry from which the twin's `learn` took a fact
        self.unguided_actions = 0  # the harness's own probes since the last brief, level or new fact
        self._playthrough = playthrough

    def apply(self, entry: Entry) -> None:
        match entry:
            case Brief():
                self.aim, self.authors_turn, self.unguided_actions, self.show = None, True, 0, []
            case Aim():
                self.aim, self.authors_turn, self.taken = entry, False, 0
                self.show = entry.show or self.show
                self.onward = self.onward if entry.onward is None else entry.onward
            case Claim():
                self._take(entry)
            case Answer():
                self._follow()
            case TwinChange():
                lessons = [
                    change.entry for change in map(Change._make, entry.changes or ()) if change.kind == "learned"
                ]
                if max(lessons, default=-1) > self.learned_at:
                    self.learned_at, self.unguided_actions = max(lessons), 0

    def _take(self, claim: Claim) -> None:
        if claim.purpose in ("unknown", "candidate"):
            self.unguided_actions += 1
        if self.aim and self.aim.purpose == claim.purpose:
            self.aim, self.taken = replace(self.aim, actions=self.aim.actions[1:]), self.taken + 1
        elif claim.purpose != "reset":
            self.aim = None

    def _follow(self) -> None:
        answer, aim = self._playthrough.log[-1], self.aim
        if answer.cleared:
            self.unguided_actions = 0
        if aim is None:
            return
        if (answer.cleared and not aim.hold) or not (self._playthrough.as_predicted or aim.outlasts_surprise):
            self.aim = None
        elif answer.cleared or answer.phase == "game_over":
            self.aim = replace(aim, actions=[], until=None)
