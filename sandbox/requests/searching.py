"""Requests for plans and goal candidates."""

from functools import cache

from twin import goals
from twin.contract import explain, run_source
from twin.planner import Planner
from twin.sandbox.requests.session import Message, TimeLimit, session
from twin.script import Cue, cues_of
from twin.space import Space

_script: list[Cue] = []


@cache
def _planner() -> Planner:
    return Planner(session.twin)


def plan(request: Message) -> Message:
    twin, space, target = session.twin, _space(request), None
    if request["until"]:
        run_source(f"_target = lambda s: (\n{request['until']}\n)", "scratch.py", twin.namespace)
        target = twin.adapt(twin.namespace["_target"])
    try:
        return _planner().plan(space, target, request["exact"], request["may_reset"])
    except TimeLimit as limit:
        if space.expanded or "solve" not in twin.hooks:
            raise
        return {"outcome": "budget", "seconds": request["seconds"], "note": f"solve did not return. {explain(limit)}"}


def discover(request: Message) -> Message:
    space, rank = _space(request), goals.five_signals if request["five_signals"] else goals.discover
    return {"candidates": rank(_planner(), _script, space, request["may_reset"])}


def _space(request: Message) -> Space:
    cues = cues_of(request["script"])
    _script.extend(cues)
    _planner().follow(cues)
    return _planner().space(request["available"], request["seconds"], request["megabytes"])


OPERATIONS = (plan, discover)
