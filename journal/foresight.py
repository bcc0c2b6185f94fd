"""How much of the game the twin predicted. Only first-seen steps count, since a lookup table can repeat the others."""

from twin.frames import Action, unpack
from twin.journal.entries import Answer, Entry
from twin.journal.playthrough import Playthrough
from twin.journal.watch_list import WatchList


class Foresight:
    def __init__(self, playthrough: Playthrough, watch_list: WatchList) -> None:
        self.seen: set[tuple[str, Action]] = set()  # frames, by digest, and the actions taken on them
        self.exact_steps = 0  # of those seen
        self.exact_actions = 0  # repeats included, as format 1 counted
        self.changed_cells = self.predicted_cells = 0
        self._playthrough, self._watch_list = playthrough, watch_list

    @property
    def exact_share(self) -> float | None:
        return self.exact_steps / len(self.seen) if self.seen else None

    @property
    def cell_share(self) -> float | None:
        return self.predicted_cells / self.changed_cells if self.changed_cells else None

    def apply(self, entry: Entry) -> None:
        claim, exact = self._playthrough.answered, self._playthrough.as_predicted
        if not (isinstance(entry, Answer) and claim and claim.frame):
            return
        before, after = self._playthrough.log[-2:]
        self.exact_actions += exact
        if (before.digest, after.action) in self.seen:
            return
        self.seen.add((before.digest, after.action))
        self.exact_steps += exact
        if not (after.starts or after.cleared):
            real = after.frame
            changed = before.frame != real
            self.changed_cells += int(changed.sum())
            if exact:  # perhaps by another outcome than the likeliest
                self.predicted_cells += int(changed.sum())
            elif claim.n not in self._watch_list.entries:
                # A twin that has lost track during a watch is right by luck wherever the background comes back.
                self.predicted_cells += int((changed & (unpack(claim.frame)[0] == real)).sum())
