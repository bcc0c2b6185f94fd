"""Requests that read the log: fitting facts, and an author's scratch code."""

from twin import kit
from twin.contract import TWIN_FAULTS, State, explain, run_source
from twin.facts import facts
from twin.fitting import Fitter
from twin.frames import Grid
from twin.log import Transition, attempt_start
from twin.sandbox.requests.session import Message, TimeLimit, session
from twin.script import script_of, walk


def fit(request: Message) -> Message:
    fitter = Fitter(session.twin, list(map(Transition.from_json, request["log"])), request["seconds"])
    try:
        fitter.repair(request["at"])
        fault = fitter.fault
    except TWIN_FAULTS as error:
        fault = explain(error)
    return {"facts": facts.dump(), "fault": fault}


def scratch(request: Message) -> Message:
    log = list(map(Transition.from_json, request["log"]))
    names = {name: getattr(kit, name) for name in kit.__all__}
    if hasattr(session, "twin"):
        names |= session.twin.namespace

    def state_at(at: int = -1) -> State:
        at = range(len(log))[at]
        *_, last = walk(session.twin, script_of(log[: at + 1], attempt_start(log, at)))
        return session.twin.own(last.state)

    try:
        run_source(request["code"], "scratch.py", names | {"log": log, "state_at": state_at, "show": _show})
    except (*TWIN_FAULTS, TimeLimit) as error:
        return {"output": session.printed() + explain(error)}
    return {"output": session.printed()}


def _show(grid: Grid) -> None:
    print(kit.text(grid).replace(" ", "\n"), end="\n\n")


OPERATIONS = (fit, scratch)
