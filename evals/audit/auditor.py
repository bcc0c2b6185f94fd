"""Checks each entry of a journal in turn."""

import zlib
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from pydantic import BaseModel

from twin.evals.audit.copies import Copies
from twin.evals.audit.gate import Gate
from twin.evals.audit.results import SavedResult
from twin.journal.entries import Answer, Claim, NewerFormatError, Opening, Stop, TwinChange
from twin.journal.history import History
from twin.journal.result import result_of
from twin.journal.storage import DamagedJournalError, Journal, Row
from twin.log import Transition, refusal
from twin.sandbox import choose_sandbox, open_sandbox
from twin.sandbox.predictor import Predictor

MAX_FINDINGS = 20
MALFORMED = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError, zlib.error)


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


def audit_run(folder: Path, sandbox: str, journal_url: str | None, copies: Sequence[SavedResult] = ()) -> Audit:
    """`copies` are results of this run that are kept outside its folder."""
    with closing(open_sandbox(choose_sandbox(sandbox))) as box:
        try:
            with closing(Journal.of_run(folder, journal_url)) as journal:
                return Auditor(journal, Predictor(box), copies).audit()
        except DamagedJournalError as error:
            return Audit(clean=False, findings=[str(error)])


class Auditor:
    def __init__(self, journal: Journal, predictor: Predictor, copies: Sequence[SavedResult] = ()) -> None:
        self.history, self.findings = History(journal), list[str]()
        self.gate = Gate(predictor, self.findings)
        self.copies = Copies(journal.folder, copies)

    def audit(self) -> Audit:
        history, findings = self.history, self.findings
        for row in history.journal.read():
            try:
                self._check(row)
            except NewerFormatError:
                raise
            except MALFORMED as error:
                findings.append(f"entry {row.seq} is malformed: {error!r:.100}")
                return Audit(clean=False, findings=findings)
            if len(findings) >= MAX_FINDINGS:
                return Audit(clean=False, findings=findings, notes=[f"the audit stopped at entry {row.seq}"])
        if history.player == "twin" and not history.versions:
            return Audit(clean=False, findings=[*findings, "the journal holds no twin"])
        self.gate.check(history.log)
        if history.versions:
            self.gate.check_last_draws(history.twin)
        findings += self.copies.findings(history)[:MAX_FINDINGS]
        figures = result_of(history).model_dump(include=set(Audit.model_fields) - {"format"})
        return Audit(clean=not findings, findings=findings, notes=self._notes(), entries=history.seq + 1, **figures)

    def _check(self, row: Row) -> None:
        history, unanswered = self.history, self.history.playthrough.claim
        if row.seq != history.seq + 1:
            self.findings.append(f"entry {history.seq + 1} is missing")
        elif not row.follows(history.last):
            self.findings.append(f"entry {row.seq} does not match its hash")
        if (row.kind == "open") != (history.last is None):
            raise ValueError("a journal has one opening, at its start")
        match entry := history.apply(row):
            case Claim() if unanswered:
                raise ValueError(f"action {len(history.log)} has no answer, yet another follows")
            case Claim():
                self._check_claim(entry)
            case Opening() | Answer():
                self._check_answer(unanswered)
            case TwinChange():
                self.gate.check(history.log)
                if history.twin.id != entry.id:
                    self.findings.append(f"twin version {len(history.versions) - 1} is not the twin that its id names")
            case Stop():
                if entry.head != history.playthrough.head or (entry.status == "won" and history.log[-1].phase != "won"):
                    self.findings.append(f"entry {row.seq} stops the run at another point than the log has reached")
        self.copies.compare(history, entry)

    def _check_claim(self, claim: Claim) -> None:
        history, number = self.history, len(self.history.log)
        if claim.n != number:
            self.findings.append(f"action {number} was claimed as action {claim.n!r:.20}")
        elif claim.head != history.playthrough.head:
            self.findings.append(f"action {number} was claimed on another log than the one before it")
        if reason := refusal(claim.action, history.log):
            self.findings.append(f"action {number} should not have been sent: {reason.replace('_', ' ')}")
        if history.player == "twin":
            if claim.twin != history.twin.id:
                self.findings.append(f"action {number} was claimed under another twin than the journal holds")
            self.gate.add(history.twin, number, claim)

    def _check_answer(self, claim: Claim | None) -> None:
        log = self.history.log
        number, answer, before = len(log) - 1, log[-1], log[-2] if len(log) > 1 else None
        again = Transition.after(before, answer.action, [answer.frame], answer.level, answer.phase, answer.available)
        if (again.digest, again.cleared) != (answer.digest, answer.cleared):
            self.findings.append(f"the answer to action {number} disagrees with its own frame or level")
        if before and not (claim and claim.action == answer.action):
            self.findings.append(f"action {number} was not claimed before it was taken")
        if not self.history.playthrough.as_predicted or answer.starts or self.gate.is_full:
            self.gate.check(log)

    def _notes(self) -> list[str]:
        history, notes = self.history, []
        if history.player != "twin":
            notes.append(f"the {history.player!r:.20} baseline played this run, so no action passed a gate")
        if history.playthrough.claim:
            notes.append(f"action {len(history.log)} was claimed, and has no answer")
        if self.copies.result is None:
            notes.append("there is no result.json, so entries cut from the journal's end would not show")
        elif (actions := self.copies.result.get("actions")) != len(history.log) - 1 and not self.findings:
            notes.append(f"result.json dates from action {actions}, and the run has gone on since")
        return notes
