"""Audits every run of a sweep, and holds sweep.json and sweep.csv to their journals."""

import json
from math import isclose
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from twin.evals.audit.auditor import Audit, audit_run
from twin.evals.audit.results import SavedResult
from twin.evals.sweeps.folders import RESULTS, TABLE, runs_in
from twin.evals.sweeps.results import Played, Sweep

MALFORMED = (OSError, LookupError, RecursionError, TypeError, ValueError)


class SweepAudit(BaseModel):
    format: int = 1
    clean: bool
    findings: list[str] = Field(description="Its own and its runs'.")
    notes: list[str]
    actions: int = Field(description="Over all runs.")
    score: float | None
    runs: dict[str, Audit] = Field(description="By the folder's name.")


def audit_sweep(folder: Path, sandbox: str) -> SweepAudit:
    findings, notes, rows = [], [], {}
    try:  # read before the journals are, so that it cannot overtake them while the sweep plays on
        fields = json.loads((folder / RESULTS).read_bytes())
        saved = Sweep.model_validate(fields)
        rows = {(game.game_id, game.seed): row for game, row in zip(saved.games, fields["games"], strict=True)}
    except FileNotFoundError:
        saved = None
        notes.append(f"there is no {RESULTS}")
    except MALFORMED:
        saved = None
        findings.append(f"{RESULTS} is not a sweep's results")
    sweep = Sweep.read(folder)
    if saved:
        findings += _totals_findings(saved, sweep) + _table_findings(saved, folder)
        if len(rows) < len(saved.games):
            findings.append(f"{RESULTS} lists a run twice")
    findings += [f"its runs had different {what}" for what in sweep.mixed]

    runs = {}
    for game in sweep.games:
        name, row = game.run.name if game.run else game.game_id, rows.pop((game.game_id, game.seed), None)
        if saved and row is None:
            findings.append(f"{name}: {RESULTS} leaves it out")
        elif row and row.get("head") != game.head and game.head:
            notes.append(f"{name}: it has gone on since {RESULTS} was written")
        copies = [SavedResult(RESULTS, row, other_statuses=("budget",))] if row and row.get("head") else []
        if game.run:
            runs[name] = audit_run(game.run, sandbox, None, copies)
            findings += [f"{name}: {finding}" for finding in runs[name].findings]
            notes += [f"{name}: {note}" for note in runs[name].notes]
        if (copies and not game.run) or (row and not copies and _claims_play(Played.model_validate(row))):
            findings.append(f"{name}: {RESULTS} has figures for it, but no journal has")
    findings += [f"{RESULTS} lists {game_id!r:.60}, which the sweep did not play" for game_id, _ in rows]
    notes += [f"{run.name} is a fork or a copy, and is not counted" for run in runs_in(folder) if run.name not in runs]
    actions = sum(game.actions for game in sweep.games)
    return SweepAudit(clean=not findings, findings=findings, notes=notes, actions=actions, score=sweep.score, runs=runs)


def _totals_findings(saved: Sweep, now: Sweep) -> list[str]:
    """The totals must follow from the rows, which are held to the journals."""
    true = Sweep.of(saved.games, saved.folder).model_dump()
    if saved.format == 1:  # it scored a waiting run as it stood
        stopped = [game.model_copy(update={"status": "budget"}) for game in saved.games]
        true |= Sweep.of(stopped, saved.folder).model_dump(include={"score", "score_spread", "score_per_seed"})
    official = {"scorecard", "competition", "official_score", "official_games"}
    true |= now.model_dump(include=official)
    written = saved.model_dump(exclude={"format", "games"}, exclude_unset=True)
    return [
        f"{RESULTS}: {name} is {value!r:.40}, not {true[name]!r:.40}"
        for name, value in written.items()
        if not _same(value, true[name]) and (value or name not in official)  # the card may have been closed since
    ]


def _table_findings(saved: Sweep, folder: Path) -> list[str]:
    try:
        text = (folder / TABLE).read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return []
    return [] if _cells(text) == _cells(saved.to_csv()) else [f"{TABLE} differs from {RESULTS}"]


def _cells(table: str) -> list[str]:
    """A whole number may have been written with or without its point."""
    return [cell.removesuffix(".0") for line in table.splitlines() for cell in line.split(",")]


def _claims_play(row: Played) -> bool:
    return bool(row.score or row.levels_completed or row.actions or row.status == "won")


def _same(written: Any, true: Any) -> bool:
    return isclose(written, true) if isinstance(written, float) and isinstance(true, float) else bool(written == true)
