"""`twin audit`."""

from typer import Exit

from twin.cli.measuring import Folder
from twin.cli.options import Json, SandboxName


def audit(folder: Folder, sandbox: SandboxName = "auto", as_json: Json = False) -> None:
    """Recheck the chain, verdicts, predictions and score of a run or a sweep. Exits 1 on a finding."""
    from twin.evals.audit import SweepAudit
    from twin.evals.audit import audit as audit_folder

    report = audit_folder(folder, sandbox)
    if as_json:
        print(report.model_dump_json(indent=2))
    else:
        score = "" if report.score is None else f", score {report.score:.1f}"
        if isinstance(report, SweepAudit):
            checked = f"{len(report.runs)} runs, {report.actions} actions{score}"
        else:
            checked = f"{report.actions} actions, {report.twin_versions} twin versions{score}, head {report.head}"
        print(f"clean: {checked}" if report.clean else "not clean:")
        for line in (*report.findings, *(f"note: {note}" for note in report.notes)):
            print(f"- {line}")
    raise Exit(0 if report.clean else 1)
