"""`twin doctor`."""

import json
from dataclasses import asdict
from typing import Any

from typer import Exit

from twin.cli.options import Json


def doctor(as_json: Json = False, **settings: Any) -> None:
    """Check the sandbox, the model and the ARC key, for at most a cent."""
    from twin.evals.doctor import examine
    from twin.graph.context import Context

    findings = []
    for finding in examine(Context.of(**settings)):
        findings.append(finding)
        if not as_json:
            print(f"{finding.verdict:8} {finding.subject:10} {finding.detail}", flush=True)
    if as_json:
        print(json.dumps([asdict(finding) for finding in findings], indent=2))
    if any(finding.verdict == "failed" for finding in findings):
        raise Exit(1)
