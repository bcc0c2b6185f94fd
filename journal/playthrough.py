"""What was sent to the game, and what it showed."""

from collections import deque

from twin.frames import digest, unpack
from twin.journal.entries import Answer, Claim, Entry, Json, Opening
from twin.journal.old_frames import OldTransition, Pages
from twin.journal.storage import Row
from twin.log import Transition

FRAMES_IN_MEMORY = 2000  # the latest transitions; first frames stay too, since every replay needs them


class Playthrough:
    def __init__(self, pages: Pages) -> None:
        self.log: list[Transition] = []
        self.head = ""  # the hash of the entry that holds the log's last transition
        self.claim: Claim | None = None  # an action that may have been sent, and has no answer yet
        self.answered: Claim | None = None  # the claim of the log's last action
        self.as_predicted = False  # whether that action's prediction held
        self.actions_per_level: list[int] = []
        self.session: Json = {}
        self._pages, self._rows_in_memory = pages, deque[int]()

    def apply(self, entry: Entry, row: Row) -> None:
        if isinstance(entry, Claim):
            self.claim = entry
        elif isinstance(entry, Opening | Answer):
            if self.claim:
                level = self.log[-1].level
                self.actions_per_level += [0] * (level + 1 - len(self.actions_per_level))
                self.actions_per_level[level] += 1
            self.answered, self.claim = self.claim, None
            self.as_predicted = self.answered is not None and _held(self.answered, entry.transition)
            self.log.append(entry.transition)
            self.head = row.hash
            self.session = self.session if entry.session is None else entry.session
            self._page_out(row.seq)

    def _page_out(self, seq: int) -> None:
        self._rows_in_memory.append(seq)
        if len(self._rows_in_memory) > FRAMES_IN_MEMORY:
            oldest, at = self._rows_in_memory.popleft(), -FRAMES_IN_MEMORY - 1
            if not self.log[at].starts:
                self.log[at] = OldTransition(self.log[at], self._pages, oldest)


def _held(claim: Claim, answer: Transition) -> bool:
    """A level's last step cannot be compared, so it counts as predicted when the twin called it a win."""
    if claim.frame is None:
        return False
    if answer.cleared:
        return claim.goal
    return answer.digest in (claim.outcomes or [digest(unpack(claim.frame)[0])])
