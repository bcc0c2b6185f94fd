"""`twin plan`: the planner alone."""

import json
from typing import Annotated

from typer import Option

from twin.cli.options import Json, SandboxName
from twin.cli.replaying import Recording, TwinFile, read_log, replayed
from twin.errors import BadInputError


def plan(
    twin_file: TwinFile,
    recording: Recording,
    at: Annotated[int | None, Option(metavar="N", help="Plan from the state after N actions. Default: all.")] = None,
    seconds: Annotated[float, Option(min=0.01, max=3600, help="Time for the search.")] = 60,
    sandbox: SandboxName = "auto",
    as_json: Json = False,
) -> None:
    """Search a twin for a shortest plan."""
    from twin.sandbox.searcher import Searcher

    log = read_log(recording)
    if at is not None and not 0 <= at < len(log):
        raise BadInputError(f"--at must be from 0 to {len(log) - 1}, the recording's number of actions")
    log = log if at is None else log[: at + 1]
    with replayed(twin_file, log, sandbox) as (box, twin, verdict):
        if verdict.mismatches and verdict.mismatches[-1] == verdict.transitions:
            cause = next(iter(verdict.errors.values()), "see `twin check`")
            raise BadInputError(f"the twin does not reach the frame after action {verdict.transitions}: {cause}")
        if "goal_reached" not in verdict.hooks:
            raise BadInputError("the twin has no goal_reached to plan for")
        search = Searcher(box).plan(twin, log, seconds, may_reset=False)
    if search.outcome == "error":
        raise BadInputError(f"the twin failed in search: {search.note}")
    if as_json:
        found = {"outcome": search.outcome, "plan": [action.as_list() for action in search.plan]}
        print(json.dumps(found | {"seconds": search.seconds, "states": search.states, "note": search.note}))
    else:
        print(f"{search.outcome}: {len(search.plan)} actions, {search.states:,} states, {search.seconds:.3f} s")
        print(*filter(None, [" ".join(map(str, search.plan)), search.note]), sep="\n")
