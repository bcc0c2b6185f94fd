"""What follows any node's work: a stop becomes the result, and the state is brought level with the journal."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from langgraph.config import get_config, get_stream_writer
from langgraph.errors import GraphInterrupt

from twin.authors.pictures import data_url, png
from twin.errors import StopRunError
from twin.graph.run import Run
from twin.graph.sending import check_clock, settle
from twin.graph.state import State, edited_twin, showing
from twin.graph.threads import thread_id
from twin.journal.copies import save_copies
from twin.log import Transition

type Work = Callable[[State, Run], State]


def take_step(run: Run, state: State, work: Work) -> State:
    report_progress(run, get_config()["metadata"]["langgraph_node"])
    try:
        if run.history.playthrough.claim or state.get("head") != run.history.playthrough.head:
            settle(run)  # a worker that takes over after a crash can come in at any node
        elif run.history.agenda.authors_turn:
            check_clock(run)
        with run.worded():
            update = work(state, run) | {"status": "playing", "result": None}
    except StopRunError as stop:
        did = f"stopped as {stop.status}: {stop.reason}".removesuffix(": ")
        update = {"status": stop.status, "result": run.stop(stop).model_dump(mode="json"), "plan": [], "did": did}
    except GraphInterrupt:
        save_copies(run.history)
        if run.name == state.get("run"):
            raise
        update = {"status": "playing", "did": "forked the run"}  # an interrupt would lose the fork's name
    run.save_new_versions()
    update |= _position(run)
    if not edited_twin(state | update):
        update |= showing(run.history.twin.source, state | update)
    changed: Any = {key: value for key, value in update.items() if key == "did" or state.get(key, ...) != value}
    return changed  # type: ignore[no-any-return]


def report_progress(run: Run, node: str) -> None:
    """A custom stream event. The frame is packed as in `twin.frames`."""
    log, spent = run.history.log, run.history.conversation.spent
    (run.on_progress or get_stream_writer())(
        {
            "run": run.name,
            "node": node,
            "level": log[-1].level,
            "levels": run.history.opening.levels,
            "actions": len(log) - 1,
            "tokens": spent["input"] + spent["output"],
            "dollars": spent["dollars"],
            "frame": log[-1].packed_frame,
        }
    )


def _position(run: Run) -> State:
    history, version = run.history, run.history.versions[-1]
    edit = f"version {len(history.versions) - 1}, by {version.by} after {version.at} actions: {version.why}"
    return {
        "game": "",
        "run_id": "",
        "starting_twin": "",
        "run": run.name,
        "thread": thread_id(),
        "board": _board(history.log[-1]),
        "level": history.log[-1].level,
        "actions": len(history.log) - 1,
        "last_edit": edit[:300],
        "twin_id": version.id,
        "head": history.playthrough.head,
        "seq": history.seq,
    }


@lru_cache(maxsize=64)
def _board(last: Transition) -> str:
    return data_url(png([last.frame], zoom=2))
