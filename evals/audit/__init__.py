"""Rechecks a run from its journal, and holds the other files of its folder to what the journal says."""

from twin.evals.audit.auditor import Audit, audit

__all__ = ["Audit", "audit"]
