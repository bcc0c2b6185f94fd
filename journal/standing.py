"""How a run was set up, how long it has taken, and whether it has stopped."""

from twin.journal.entries import Entry, Fork, Json, Opening, Resumption, Stop


class Standing:
    opening: Opening

    def __init__(self) -> None:
        self.settings: Json = {}
        self.sittings: list[Opening | Resumption] = []  # each may have had another author, release or prompts
        self.fork_of: str | None = None
        self.stop: Stop | None = None
        self.seconds = 0.0  # the gaps between sittings are left out
        self.clock = 0.0  # when the latest entry was written

    def apply(self, entry: Entry, time: float) -> None:
        if isinstance(entry, Opening):
            self.opening = entry
        if isinstance(entry, Opening | Resumption):
            self.settings, self.stop = entry.settings, None
            self.sittings.append(entry)
        elif isinstance(entry, Fork):
            self.fork_of, self.stop = entry.of, None
        else:
            self.seconds += max(time - self.clock, 0)
        if isinstance(entry, Stop):
            self.stop = entry
        self.clock = time
