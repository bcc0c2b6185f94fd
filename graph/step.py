"""What follows any node's work: a stop becomes the result, and the state is brought level with the journal."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from langgraph.config import get_config, get_stream_writer
from langgraph.errors import GraphInterrupt

from twin.errors import StopRunError
from twin.graph.messages import showing_messages, take_hints
from twin.graph.run import Run
from twin.graph.sending import check_clock, settle
from twin.graph.state import State, cut, edited_twin, picture, showing
from twin.graph.threads import thread_id
from twin.graph.traces import traced
from twin.journal.copies import save_copies
from twin.log import Transition

MAX_IDLE_STEPS = 100
NOTES_BYTES = 4000

type Work = Callable[[State, Run], State]


def take_step(run: Run, state: State, work: Work) -> State:
    node = get_config()["metadata"]["langgraph_node"]
    report_progress(run, node)
    hinted = False
    try:
        run.equipment.note_sitting()
        hinted = take_hints(state, run.history)
        _check_progress(run)
        if run.history.playthrough.claim or state.get("head") != run.history.playthrough.head:
            settle(run)  # a worker that takes over after a crash can come in at any node
        elif run.history.agenda.authors_turn:
            check_clock(run)
        with run.worded(), traced(run):
            update = State(did=f"ran {node}") | (work(state, run) or State()) | {"status": "playing", "result": None}
    except StopRunError as cause:
        update = _stopped(run, StopRunError(cause.status, run.context.told(cause.reason)))
    except GraphInterrupt:
        save_copies(run.history)
        if run.name == state.get("run"):
            raise
        update = {"status": "playing", "did": "forked the run"}  # an interrupt would lose the fork's name
    run.save_new_versions()
    update |= _position(run)
    update |= showing_messages(run.history.conversation, state | update, anew=hinted)
    if not edited_twin(state | update):
        update |= showing(run.history.twin.source, state | update)
    changed: Any = {key: value for key, value in update.items() if key == "did" or state.get(key, ...) != value}
    return changed  # type: ignore[no-any-return]


def _check_progress(run: Run) -> None:
    """No budget would end a loop that records nothing, as a user's own node can make."""
    run.idle_steps = run.idle_steps + 1 if run.idle_at == run.history.seq else 0
    run.idle_at = run.history.seq
    if run.idle_steps >= MAX_IDLE_STEPS:
        raise StopRunError("blocked", f"the graph took {MAX_IDLE_STEPS} steps with no action, edit or aim")


def _stopped(run: Run, cause: StopRunError) -> State:
    result = run.context.shown(run.stop(cause))
    did = f"stopped as {result.status}: {result.reason}".removesuffix(": ")
    return {"status": result.status, "result": result.model_dump(mode="json"), "plan": [], "did": did}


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
    history, conversation, version = run.history, run.history.conversation, run.history.versions[-1]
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
        "notes": cut(conversation.notes, NOTES_BYTES),
        "spent": {"turns": conversation.turns}
        | {name: conversation.spent[name] for name in ("input", "output", "dollars")},
        "twin_id": version.id,
        "head": history.playthrough.head,
        "seq": history.seq,
    }


@lru_cache(maxsize=64)
def _board(last: Transition) -> str:
    return picture(last.frame)
