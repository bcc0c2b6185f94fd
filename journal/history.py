"""What a journal says so far, kept up to date one entry at a time. docs/runs.md lists the kinds of entry."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from twin.errors import BadInputError
from twin.frames import Action, digest, unpack
from twin.journal.old_frames import OldTransition, pages_of
from twin.journal.spare import Spare
from twin.journal.storage import Entry, Journal, JournalError, entry_after, link
from twin.log import Transition
from twin.version import Twin

FORMAT = 1
RECENT = 30
TWINS_GOAL, UNTRIED = "the twin's goal", "an untried action"  # the `why` of an aim, which measurements read
FRAMES_IN_MEMORY = 2000  # the latest transitions; first frames stay too, since every replay needs them

type Purpose = Literal["goal", "probe", "unknown", "candidate", "reset"]
type Body = dict[str, Any]


class NewerFormatError(BadInputError):
    """A later release wrote the run."""


@dataclass
class Aim:
    """What to try next: some actions, a target to plan for, or with neither, whatever the planner finds."""

    purpose: Purpose
    why: str = ""
    actions: list[Action] = field(default_factory=list)  # those not yet taken
    until: str | None = None
    hold: bool = False  # the author wants to see how it ends
    outlasts_surprise: bool = False
    onward: bool | None = None  # whether a new level is played with no brief; None leaves that to its patterns


@dataclass(frozen=True)
class Version:
    id: str
    source: str
    at: int  # actions taken when it was written
    by: str
    why: str


def was_exact(claim: Body, answer: Transition) -> bool:
    """A level's last step cannot be compared, so it counts as predicted when the twin called it a win."""
    if "frame" not in claim:  # a baseline predicts nothing
        return False
    return bool(claim["goal"]) if answer.cleared else digest(unpack(claim["frame"])[0]) == answer.digest


class History:
    def __init__(self, journal: Journal) -> None:
        self.journal, self.spare = journal, Spare(journal.folder)
        self._unwritten: list[Entry] | None = None
        self._torn = False  # what is in memory is not what the journal holds
        self._pages, self._latest_answers = pages_of(journal), deque[int]()
        self.last: Entry | None = None
        self.opening: Body = {}
        self.settings: Body = {}
        self.session: Body = {}
        self.authors: list[str] = []
        self.stop: Body | None = None
        self.seconds, self._clock = 0.0, 0.0

        self.log: list[Transition] = []
        self.head = ""  # the hash of the entry that holds the log's last transition
        self.claim: Body | None = None  # an action that may have been sent, and has no answer yet
        self.actions_per_level: list[int] = []
        self.exact = 0
        self.recently_exact: deque[bool] = deque(maxlen=RECENT)
        self.aim: Aim | None = None

        self.versions: list[Version] = []
        self.written_by = ""  # who wrote the current source
        self.sizes_per_level: list[tuple[int, int]] = []
        self._sources: dict[str, int] = {}
        self._facts: Body = {}

        self.conversation: list[tuple[str, Body]] = []  # since the context was last rebuilt
        self.brief: Body | None = None  # the latest
        self.authors_turn = False
        self.onward: bool | None = None
        self.notes = ""
        self.turns = self.turns_since_action = self.unguided_actions = 0
        self._exploring = False
        self.briefs_per_level: Counter[int] = Counter()
        self.usage: dict[tuple[str, int], Counter[str]] = defaultdict(Counter)  # by wall and level

    @cached_property
    def twin(self) -> Twin:
        return Twin(self.versions[-1].source, dict(self._facts))

    @property
    def player(self) -> str:
        """`twin`, or the baseline that plays in its place."""
        return str(self.opening["settings"].get("player", "twin"))

    def twin_size(self) -> tuple[int, int]:
        """Bytes of source, and the number of facts."""
        return len(self.versions[-1].source.encode(errors="replace")), len(self._facts)

    def sync(self) -> None:
        if self._torn:
            whole = History(self.journal)
            whole.sync()
            self.__dict__ = whole.__dict__
        for entry in self.journal.read(self.last.seq + 1 if self.last else 0):
            if entry.hash != link(self.last.hash if self.last else "", entry.kind, entry.text):
                name = self.journal.folder.name
                raise BadInputError(f"the journal of run {name} was altered at entry {entry.seq}: run `twin audit`")
            self.apply(entry)

    def record(self, kind: str, **body: Any) -> None:
        self.record_all([(kind, body)])

    def record_all(self, bodies: list[tuple[str, Body]]) -> None:
        if self._torn:
            self.sync()
        entries: list[Entry] = []
        for kind, body in bodies:
            entries.append(entry_after(entries[-1] if entries else self.last, kind, body))
        if self._unwritten is None:
            self._write(entries)
        else:
            self._unwritten += entries
        for entry in entries:
            self.apply(entry)

    @contextmanager
    def atomic(self) -> Iterator[None]:
        """What is recorded inside counts at once, but reaches the journal at the end, whole or not at all."""
        if self._unwritten is not None:
            yield
            return
        entries = self._unwritten = []
        try:
            yield
            if entries:
                self.journal.append(*entries)
        except BaseException:
            self._torn = self._torn or bool(entries)
            raise
        finally:
            self._unwritten = None

    def restore_spare(self) -> None:
        """Writes the entry that the journal once refused. Only for the holder of the lock."""
        if self.last and (kept := self.spare.entry_after(self.last)):
            self.journal.append(kept)
            self.apply(kept)

    def _write(self, entries: list[Entry]) -> None:
        try:
            self.journal.append(*entries)
        except JournalError:
            if entries[0].kind in ("answer", "reply"):
                self.spare.keep(entries[0])
            raise

    def twin_entry(self, twin: Twin, by: str, why: str) -> tuple[str, Body]:
        """A version as its difference from the last, so that storage grows only as the twin does."""
        known = self._sources.get(twin.source)
        source = {"source": twin.source} if known is None else {"source_of": known}
        old, new = self._facts, twin.facts
        changed = {key: value for key, value in new.items() if key not in old or not _same(old[key], value)}
        return "twin", {"id": twin.id, "by": by, "why": why, **source, "set": changed, "drop": [*old.keys() - new]}

    def apply(self, entry: Entry) -> None:
        body, self._torn = entry.body, True
        if entry.kind not in ("open", "resume"):
            self.seconds += max(body["time"] - self._clock, 0)
        self.last, self._clock = entry, body["time"]
        getattr(self, f"_on_{entry.kind}")(body)
        self._torn = False

    def _on_open(self, body: Body) -> None:
        if body["format"] > FORMAT:
            raise NewerFormatError(f"this run has format {body['format']}, from a newer Twin; this one reads {FORMAT}")
        self.opening = body
        self._on_resume(body)
        self._on_answer(body)

    def _on_resume(self, body: Body) -> None:
        self.settings, self.stop, self.turns_since_action = body["settings"], None, 0
        self.authors = list(dict.fromkeys([*self.authors, self.settings["author"]]))

    def _on_fork(self, body: Body) -> None:
        self.opening, self.stop = {**self.opening, "fork_of": body["of"]}, None

    def _on_stop(self, body: Body) -> None:
        self.stop = body

    def _on_twin(self, body: Body) -> None:
        source = body["source"] if "source" in body else self.versions[body["source_of"]].source
        self._sources.setdefault(source, len(self.versions))
        self.versions.append(Version(body["id"], source, len(self.log) - 1, body["by"], body["why"]))
        self.written_by = self.written_by if body["by"] == "facts" else body["by"]
        if body["by"] == "facts" and self._exploring and body["set"].keys() - self._facts:
            self.unguided_actions = 0  # the steps marked unknown are still teaching the twin something
        self._facts.update(body["set"])
        for key in body["drop"]:
            del self._facts[key]
        vars(self).pop("twin", None)

    def _on_aim(self, body: Body) -> None:
        fields = {**body, "actions": [Action(*action) for action in body["actions"]]}
        del fields["time"]
        self.aim = Aim(**fields)
        self.onward = self.aim.onward if self.authors_turn else self.onward
        self.authors_turn = False

    def _on_claim(self, body: Body) -> None:
        self.claim, self.turns_since_action = body, 0
        self._exploring = body["purpose"] == "unknown"
        self.unguided_actions += body["purpose"] in ("unknown", "candidate")
        if self.aim and self.aim.purpose == body["purpose"]:
            del self.aim.actions[:1]
        elif body["purpose"] != "reset":
            self.aim = None

    def _on_answer(self, body: Body) -> None:
        answer = Transition.from_json(body["transition"])
        if self.claim:
            level, counts = self.log[-1].level, self.actions_per_level
            counts += [0] * (level + 1 - len(counts))
            counts[level] += 1
            exact = was_exact(self.claim, answer)
            self.exact += exact
            self.unguided_actions *= not answer.cleared
            self.sizes_per_level += [self.twin_size()] if answer.cleared else []
            self.recently_exact.append(exact)
            if self.aim and (answer.cleared or not (exact or self.aim.outlasts_surprise)):
                self.aim = None
            elif self.aim and answer.phase == "game_over":
                self.aim.actions, self.aim.until = [], None
        self.log.append(answer)
        self.claim, self.session = None, body.get("session", self.session)
        if self.last:
            self.head = self.last.hash
            self._latest_answers.append(self.last.seq)
        if len(self._latest_answers) > FRAMES_IN_MEMORY:
            seq, at = self._latest_answers.popleft(), -FRAMES_IN_MEMORY - 1
            if not self.log[at].starts:
                self.log[at] = OldTransition(self.log[at], self._pages, seq)

    def _on_brief(self, body: Body) -> None:
        if body["fresh"]:
            self.conversation = []
        self.conversation.append(("brief", body))
        self.briefs_per_level[self.log[-1].level] += 1
        self.brief, self.authors_turn, self.aim, self.unguided_actions = body, True, None, 0

    def _on_reply(self, body: Body) -> None:
        self.conversation.append(("reply", body))
        self.turns += 1
        self.turns_since_action += 1
        self.usage[body["wall"], self.log[-1].level].update(body["usage"])

    def _on_result(self, body: Body) -> None:
        self.conversation.append(("result", body))

    def _on_notes(self, body: Body) -> None:
        self.notes = body["text"]

    def spent(self) -> Counter[str]:
        total: Counter[str] = Counter()
        for usage in self.usage.values():
            total.update(usage)
        return total


def _same(stored: Any, value: Any) -> bool:
    """Equal as JSON, where a tuple is a list and True is not 1."""
    if isinstance(stored, list) and isinstance(value, list | tuple):
        return len(stored) == len(value) and all(map(_same, stored, value))
    return type(stored) is type(value) and bool(stored == value)
