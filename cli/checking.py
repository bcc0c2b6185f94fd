"""`twin check`: the gate alone."""

import json

from typer import Exit

from twin.cli.options import Json, SandboxName
from twin.cli.replaying import Recording, TwinFile, read_log, replayed


def check(twin_file: TwinFile, recording: Recording, sandbox: SandboxName = "auto", as_json: Json = False) -> None:
    """Replay a recording in a twin. Exits 1 unless every cell matches."""
    log = read_log(recording)
    with replayed(twin_file, log, sandbox) as (_, _, verdict):
        at = verdict.first_mismatch
    if as_json:
        fields = ("clean", "transitions", "first_mismatch", "error", "goal_faults")
        print(json.dumps({field: getattr(verdict, field) for field in fields}))
    elif at is None:
        faults = [f"{fault.replace('_', ' ')} at action {index}" for fault, index in verdict.goal_faults.items()]
        print(f"clean: all {verdict.transitions} transitions match", *faults, sep="\n")
    else:
        print(f"not clean: first mismatch at action {at} of {verdict.transitions}", verdict.error or "", sep="\n")
    raise Exit(0 if verdict.clean else 1)
