"""Requests that read the log: fitting facts, a probe's stop condition, and an author's scratch code."""

from typing import Any

from twin import kit
from twin.changes import Span
from twin.contract import TWIN_FAULTS, State, explain, run_source
from twin.draws import Picks, as_picks
from twin.facts import facts
from twin.fitting import Fitter
from twin.frames import Grid
from twin.log import Transition
from twin.looks import looks
from twin.sandbox.requests.session import Message, TimeLimit, session


class Study:
    """The log as far as it has been sent, and the fitter of the twin that was last loaded."""

    def __init__(self) -> None:
        self.log: list[Transition] = []
        self._draws: dict[int, Picks] = {}  # those that came with the twin
        self._fitter: Fitter | None = None

    def follow(self, request: Message) -> None:
        self.log += map(Transition.from_json, request["entries"])
        if "draws" in request:
            self._draws = {entry: as_picks(picks) for entry, picks in request["draws"]}

    @property
    def fitter(self) -> Fitter:
        if self._fitter is None or self._fitter.rehearsal.twin is not session.twin:
            self._fitter = Fitter(session.twin, draws=self._draws)
        self._fitter.rehearsal.extend(self.log[len(self._fitter.rehearsal.log) :])
        return self._fitter


study = Study()


def fit(request: Message) -> Message:
    study.follow(request)
    fitter, undetermined = study.fitter, []
    watched = [Span(*span) for span in request["watched"]]
    try:
        fitter.repair(request["at"], request["seconds"], watched, request["mend"], request["skins"])
        fault, undetermined = fitter.fault, fitter.undetermined()
    except TWIN_FAULTS as error:
        fault = explain(error)
    found = {"facts": facts.dump(), "draws": fitter.rehearsal.take_new_draws(), "changes": fitter.changes}
    return found | {"fault": fault, "undetermined": undetermined}


def holds(request: Message) -> Message:
    study.follow(request)
    rehearsal, last = study.fitter.rehearsal, len(study.log) - 1
    expression = compile(request["expression"].strip(), "scratch.py", "eval")
    names = _names() | {"frame": rehearsal.frame(last), "before": rehearsal.frame(max(last - 1, 0))}
    names["s"] = session.twin.own(rehearsal.state(last))
    return {"holds": bool(eval(expression, names))}


def scratch(request: Message) -> Message:
    study.follow(request)
    log, looks.readable = list(study.log), True

    def state_at(at: int = -1) -> State:
        return session.twin.own(study.fitter.rehearsal.state(range(len(log))[at]))

    try:
        run_source(request["code"], "scratch.py", _names() | {"log": log, "state_at": state_at, "show": _show})
    except (*TWIN_FAULTS, TimeLimit) as error:
        return {"output": session.printed() + explain(error)}
    return {"output": session.printed()}


def _names() -> dict[str, Any]:
    names = {name: getattr(kit, name) for name in kit.__all__}
    return names | session.twin.namespace if hasattr(session, "twin") else names


def _show(grid: Grid) -> None:
    print(kit.text(grid).replace(" ", "\n"), end="\n\n")


OPERATIONS = (fit, holds, scratch)
