"""Rechecks a run from its journal, and holds the other files of its folder to what the journal says."""

import json
import zlib
from contextlib import closing
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from twin.authors.routes import check_sendable
from twin.errors import BadInputError
from twin.frames import Action, digest, unpack
from twin.graph import runs
from twin.graph.result import result_of
from twin.graph.twin_files import FACTS_FILE, SOURCE_FILE, facts_bytes, source_bytes, version_file
from twin.journal.history import Body, History, NewerFormatError, was_exact
from twin.journal.storage import DamagedJournalError, Entry, Journal, link
from twin.log import Transition
from twin.sandbox import choose_sandbox, open_sandbox
from twin.sandbox.predictor import Predictor
from twin.version import Twin

MAX_FINDINGS = 20
MAX_BATCH = 400
MALFORMED = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError, zlib.error)
NOT_FROM_JOURNAL = ("run", "status", "reason")  # a folder can be moved, and a full disk can refuse the stop's entry


class Audit(BaseModel):
    format: int = 1
    clean: bool
    findings: list[str]
    notes: list[str] = []
    entries: int = 0
    actions: int = 0
    twin_versions: int = 0
    predicted_exactly: float | None = None
    score: float | None = None
    head: str = ""


def audit(folder: Path | str, sandbox: str = "auto", journal_url: str | None = None) -> Audit:
    """Runs the journal's twins in a sandbox, and never a game. Changes nothing, so a run in play can be audited."""
    with closing(open_sandbox(choose_sandbox(sandbox))) as box:
        try:
            with closing(runs.journal_of(Path(folder).resolve(), journal_url)) as journal:
                return Auditor(journal, Predictor(box)).audit()
        except DamagedJournalError as error:
            return Audit(clean=False, findings=[str(error)])


class Auditor:
    def __init__(self, journal: Journal, predictor: Predictor) -> None:
        self.history, self.findings = History(journal), list[str]()
        self.gate = Gate(predictor, self.findings)
        self.copies = Copies(journal.folder)

    def audit(self) -> Audit:
        history, findings = self.history, self.findings
        for entry in history.journal.read():
            try:
                self._check(entry)
            except NewerFormatError:
                raise
            except MALFORMED as error:
                findings.append(f"entry {entry.seq} is malformed: {error!r:.100}")
                return Audit(clean=False, findings=findings)
            if len(findings) >= MAX_FINDINGS:
                return Audit(clean=False, findings=findings, notes=[f"the audit stopped at entry {entry.seq}"])
        if not history.versions:
            return Audit(clean=False, findings=[*findings, "the journal holds no twin"])
        self.gate.check(history.log)
        findings += self.copies.findings(history)
        figures = result_of(history).model_dump(include=set(Audit.model_fields) - {"format"})
        entries = history.last.seq + 1 if history.last else 0
        return Audit(clean=not findings, findings=findings, notes=self._notes(), entries=entries, **figures)

    def _check(self, entry: Entry) -> None:
        history, last, body = self.history, self.history.last, entry.body
        if entry.seq != (expected := last.seq + 1 if last else 0):
            self.findings.append(f"entry {expected} is missing")
        elif entry.hash != link(last.hash if last else "", entry.kind, entry.text):
            self.findings.append(f"entry {entry.seq} does not match its hash")
        if (entry.kind == "open") != (last is None):
            raise ValueError("a journal has one opening, at its start")
        claim = history.claim
        if entry.kind == "claim":
            self._check_claim(body)
        history.apply(entry)
        if entry.kind in ("open", "answer"):
            self._check_answer(claim)
        elif entry.kind == "twin":
            self.gate.check(history.log)
            if history.twin.id != body["id"]:
                self.findings.append(f"twin version {len(history.versions) - 1} is not the twin that its id names")
        elif entry.kind == "stop":
            won = history.log[-1].phase == "won"
            if body["head"] != history.head or (body["status"] == "won" and not won):
                self.findings.append(f"entry {entry.seq} stops the run at another point than the log has reached")
        self.copies.compare(history, entry.kind)

    def _check_claim(self, claim: Body) -> None:
        history, number = self.history, len(self.history.log)
        if history.claim:
            raise ValueError(f"action {number} has no answer, yet another follows")
        if claim["n"] != number:
            self.findings.append(f"action {number} was claimed as action {claim['n']!r:.20}")
        elif claim["head"] != history.head:
            self.findings.append(f"action {number} was claimed on another log than the one before it")
        if history.player == "twin" and claim["twin"] != history.twin.id:
            self.findings.append(f"action {number} was claimed under another twin than the journal holds")
        action = Action.of(claim["action"])
        try:
            check_sendable(action, history.log)
        except BadInputError as refusal:
            self.findings.append(f"action {number} should not have been sent: {refusal}")
        if history.player == "twin":
            self.gate.add(history.twin, number, claim)

    def _check_answer(self, claim: Body | None) -> None:
        log = self.history.log
        number, answer, before = len(log) - 1, log[-1], log[-2] if len(log) > 1 else None
        again = Transition.after(before, answer.action, [answer.frame], answer.level, answer.phase, answer.available)
        if (again.digest, again.cleared) != (answer.digest, answer.cleared):
            self.findings.append(f"the answer to action {number} disagrees with its own frame or level")
        if before and not (claim and Action.of(claim["action"]) == answer.action):
            self.findings.append(f"action {number} was not claimed before it was taken")
        if not claim or not was_exact(claim, answer) or answer.starts or self.gate.is_full:
            self.gate.check(log)

    def _notes(self) -> list[str]:
        history, notes = self.history, []
        if history.player != "twin":
            notes.append(f"the {history.player!r:.20} baseline played this run, so no action passed a gate")
        if history.claim:
            notes.append(f"action {len(history.log)} was claimed, and has no answer")
        if self.copies.result is None:
            notes.append("there is no result.json, so entries cut from the journal's end would not show")
        elif (actions := self.copies.result.get("actions")) != len(history.log) - 1 and not self.findings:
            notes.append(f"result.json dates from action {actions}, and the run has gone on since")
        return notes


class Gate:
    """The gate again. As in play, each frame predicted exactly extends a clean replay, so claims come in batches."""

    def __init__(self, predictor: Predictor, findings: list[str]) -> None:
        self._predictor, self._findings = predictor, findings
        self._claims: list[tuple[Action, tuple[str, bool, bool]]] = []
        self._log: list[Transition] = []
        self._twin, self._first = Twin(""), 0

    @property
    def is_full(self) -> bool:
        return len(self._claims) >= MAX_BATCH

    def add(self, twin: Twin, number: int, claim: Body) -> None:
        if not self._claims:
            self._twin, self._first = twin, number
        predicted = digest(unpack(claim["frame"])[0]), claim["goal"], claim["game_over"]
        self._claims.append((Action.of(claim["action"]), predicted))

    def check(self, log: list[Transition]) -> None:
        claims, self._claims = self._claims, []
        if not claims:
            return
        self._log += log[len(self._log) : self._first]
        verdict = self._predictor.replay(self._twin, self._log)
        if not verdict.clean:
            cause = f" ({' '.join(verdict.error.split()):.100})" if verdict.error else ""
            wrong = f"a twin that does not replay action {verdict.first_mismatch}{cause}"
            self._findings.append(f"action {self._first} was taken under {wrong}")
            return
        predictions, _ = self._predictor.predict(self._twin, self._log, [action for action, _ in claims])
        made = [(digest(one.frame), one.goal, one.game_over) for one in predictions]
        for offset, (_, claimed) in enumerate(claims):
            if made[offset : offset + 1] != [claimed]:
                self._findings.append(f"the prediction for action {self._first + offset} is not its twin's")
                return


class Copies:
    """result.json and the twin files. A crash can leave them behind the journal, but never ahead of it or beside it."""

    def __init__(self, folder: Path) -> None:
        # Read before the journal is, so that they cannot overtake it while the run plays on.
        self._folder, self._versions = folder, sorted((folder / "twins").glob("v*.py"))
        self.result = _json_object(_read(folder / "result.json"))
        self._twin_files = {name: _read(folder / name) for name in (SOURCE_FILE, FACTS_FILE)}
        self._latest_match = dict.fromkeys(self._twin_files, 0)  # as a count of versions
        self._differences: list[str] | None = None
        self._statuses: set[Any] = {"waiting", "error"}

    def compare(self, history: History, kind: str) -> None:
        if kind == "twin":
            for name, content in ((SOURCE_FILE, source_bytes), (FACTS_FILE, facts_bytes)):
                if self._twin_files[name] == content(history.twin):
                    self._latest_match[name] = len(history.versions)
        if self.result and self.result.get("head") == history.head and history.versions:
            true = result_of(history).model_dump(mode="json")
            self._statuses.add(true["status"])
            names = [name for name in true if name in self.result and name not in NOT_FROM_JOURNAL]
            differences = [
                f"{name} is {self.result[name]!r:.40}, not {true[name]!r:.40}"
                for name in names
                if self.result[name] != true[name]
            ]
            if self._differences is None or len(differences) <= len(self._differences):
                self._differences = differences

    def findings(self, history: History) -> list[str]:
        found, since = self._result_findings(), 1
        if self.result and not found:
            since = self.result.get("twin_versions", 1)
        for name, content in self._twin_files.items():
            if content is not None and self._latest_match[name] < since:
                found.append(f"{name} is not the journal's twin")
        sources = {version_file(number): version.source for number, version in enumerate(history.versions)}
        for path in self._versions:
            name = f"twins/{path.name}"
            if name not in sources or _read(path) != source_bytes(Twin(sources[name])):
                found.append(f"{name!r:.60} is not the journal's twin")
        return found[:MAX_FINDINGS]

    def _result_findings(self) -> list[str]:
        if self.result is None:
            return []
        if not self.result:
            return ["result.json is not a result"]
        if self._differences is None:
            return [f"result.json ends on a log of {self.result.get('actions')!r:.20} actions that the journal lacks"]
        found = [f"result.json: {difference}" for difference in self._differences]
        if (status := str(self.result.get("status"))) not in self._statuses:
            found.append(f"result.json: the run did not stop as {status!r:.20}")
        return found


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.is_file() else None
    except OSError as error:
        raise BadInputError(f"cannot read {path}: {error.strerror}") from None


def _json_object(content: bytes | None) -> dict[str, Any] | None:
    try:
        return None if content is None else dict(json.loads(content))
    except MALFORMED:
        return {}
