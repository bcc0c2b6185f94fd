"""`twin plan`: the planner alone."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from twin.cli.options import Json, SandboxName
from twin.cli.replaying import Recording, TwinFile, read_log, replayed
from twin.errors import BadInputError

if TYPE_CHECKING:
    from twin.sandbox.searcher import Search


def plan(
    twin_file: TwinFile,
    recording: Recording,
    at: Annotated[int | None, Option(metavar="N", help="Plan from the state after N actions. Default: all.")] = None,
    seconds: Annotated[float, Option(min=0.01, max=3600, help="CPU time for the search.")] = 60,
    sandbox: SandboxName = "auto",
    as_json: Json = False,
) -> None:
    """Search a twin for a plan."""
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
        print(json.dumps(_as_json(search)))
        return
    print(f"{search.outcome}: {len(search.plan)} actions, {search.states:,} states, {search.seconds:.3f} s")
    for line in _details(search):
        print(line)


def _as_json(search: "Search") -> dict[str, Any]:
    fields = asdict(search) | {"plan": [action.as_list() for action in search.plan]}
    del fields["reachable"]
    return fields


def _details(search: "Search") -> Iterator[str]:
    if search.plan:
        yield " ".join(map(str, search.plan))
        if search.chance_of_win is not None:
            yield f"Chance of winning: {search.chance_of_win:.0%}. Plan again after these actions."
        elif not search.shortest:
            yield f"Found by {search.found_by}, and maybe not the shortest."
    if search.solve and search.solve.outcome != "found":
        yield f"solve: {search.solve.outcome.replace('_', ' ')}. {search.solve.detail}"
    if search.limit:
        yield f"Limit reached: {search.limit}."
    if search.nearest and not search.plan:
        yield f"Nearest state, after {len(search.nearest.actions)} actions: {search.nearest.state}"
    if search.note:
        yield search.note
