"""`twin audit`."""

from typer import Exit

from twin.cli.options import Json, RunFolder, SandboxName


def audit(folder: RunFolder, sandbox: SandboxName = "auto", as_json: Json = False) -> None:
    """Recheck a run's chain, verdicts, predictions and score. Exits 1 on a finding."""
    from twin.evals.audit import audit as audit_run

    report = audit_run(folder, sandbox)
    if as_json:
        print(report.model_dump_json(indent=2))
    else:
        score = "" if report.score is None else f", score {report.score:.1f}"
        checked = f"{report.actions} actions, {report.twin_versions} twin versions{score}, head {report.head}"
        print(f"clean: {checked}" if report.clean else "not clean:")
        for line in (*report.findings, *(f"note: {note}" for note in report.notes)):
            print(f"- {line}")
    raise Exit(0 if report.clean else 1)
