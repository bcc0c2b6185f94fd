"""Rechecks a run or a sweep from its journals, and holds the other files of its folder to what they say."""

from pathlib import Path

from twin.evals.audit.auditor import Audit, audit_run
from twin.evals.audit.sweeps import SweepAudit, audit_sweep
from twin.evals.sweeps.folders import is_sweep

__all__ = ["Audit", "SweepAudit", "audit", "audit_run", "audit_sweep"]


def audit(folder: Path | str, sandbox: str = "auto", journal_url: str | None = None) -> Audit | SweepAudit:
    """Runs the journals' twins in a sandbox, and never a game. Changes nothing, so a run in play can be audited."""
    folder = Path(folder).resolve()
    return audit_sweep(folder, sandbox) if is_sweep(folder) else audit_run(folder, sandbox, journal_url)
