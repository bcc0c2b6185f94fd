"""`twin check`: the gate alone."""

import json
from contextlib import closing
from typing import Annotated

from typer import Exit, Option

from twin.cli.options import Json, SandboxName
from twin.cli.replaying import Recording, TwinFile, read_log

Mend = Annotated[bool, Option("--mend", help="Also let the harness repair small surprises, as it would in play.")]


def check(
    twin_file: TwinFile, recording: Recording, mend: Mend = False, sandbox: SandboxName = "auto", as_json: Json = False
) -> None:
    """Replay a recording in a twin. Exits 1 unless every cell matches."""
    from twin.files import read_twin
    from twin.sandbox import choose_sandbox, open_sandbox
    from twin.sandbox.judging import fit_and_judge

    log, twin = read_log(recording), read_twin(twin_file)
    with closing(open_sandbox(choose_sandbox(sandbox))) as box:
        fit, verdict = fit_and_judge(twin, log, box, mend)
    mends = [change for change in fit.changes if change.kind == "mended"]
    if as_json:
        fields = ("clean", "transitions", "first_mismatch", "error", "goal_faults")
        report = {field: getattr(verdict, field) for field in fields}
        report |= {"fitting_fault": fit.fault, "undetermined": fit.undetermined}
        report |= {"mends": [mend._asdict() for mend in mends], "memorised_cells": fit.twin.memorised_cells}
        report["chance_bits"] = round(fit.twin.draws.bits, 1)
        print(json.dumps(report))
        raise Exit(0 if verdict.clean else 1)
    if verdict.clean:
        print(f"clean: all {verdict.transitions} transitions match")
        for fault, index in verdict.goal_faults.items():
            print(f"{fault.replace('_', ' ')} at action {index}")
    else:
        print(f"not clean: first mismatch at action {verdict.first_mismatch} of {verdict.transitions}")
        print(verdict.error or fit.fault or "")
    for change in mends:
        print(f"mended at action {change.entry}: {change.cells} cells in (y, x, h, w) = {change.box}")
    if fit.twin.memorised_cells:
        print(f"memorised cells: {fit.twin.memorised_cells}")
    if fit.twin.draws:
        print(f"bits of chance: {fit.twin.draws.bits:.1f}")
    raise Exit(0 if verdict.clean else 1)
