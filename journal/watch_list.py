"""The parts of the log that the author has chosen to leave unexplained. What is wrong there is memorised."""

from twin.changes import Box, Span
from twin.journal.agenda import Agenda
from twin.journal.entries import Claim, Entry, Watch
from twin.journal.playthrough import Playthrough
from twin.log import level_start

FOR_GOOD = 2**31


class WatchList:
    def __init__(self, playthrough: Playthrough, agenda: Agenda) -> None:
        self.entries: set[int] = set()  # whole frames
        self._regions: list[Span] = []
        self._playthrough, self._agenda = playthrough, agenda

    @property
    def spans(self) -> list[Span]:
        firsts = sorted(at for at in self.entries if at - 1 not in self.entries)
        lasts = sorted(at for at in self.entries if at + 1 not in self.entries)
        return [*self._regions, *map(Span, firsts, lasts)]

    def apply(self, entry: Entry) -> None:
        log, aim = self._playthrough.log, self._agenda.aim
        if isinstance(entry, Claim) and aim and aim.watch:
            self.entries.add(entry.n)
        elif isinstance(entry, Watch):
            if entry.lapses:
                start = level_start(log)
                self.entries = {at for at in self.entries if at < start}
            self.entries.update(entry.entries)
            if entry.region is not None:
                self._regions = [span._replace(last=min(span.last, len(log) - 1)) for span in self._regions]
            if entry.region:
                self._regions.append(Span(0, FOR_GOOD, _box(*entry.region)))


def _box(top: int, left: int, bottom: int, right: int) -> Box:
    return top, left, bottom - top + 1, right - left + 1
