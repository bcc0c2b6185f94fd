"""What every node has in common: finding its run, holding it alone, and bringing the state up to the journal."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.config import get_stream_writer
from langgraph.errors import GraphInterrupt
from langgraph.runtime import Runtime

from twin.authors.pictures import data_url, png
from twin.errors import BadInputError, StopRunError
from twin.graph import runs
from twin.graph.context import Settings, context_of
from twin.graph.run import Run
from twin.graph.state import State, edited_twin, showing
from twin.graph.threads import is_new_input, open_run, run_of, thread_of
from twin.journal.history import TWINS_GOAL, Aim
from twin.log import Transition

NOTHING_SEEN: State = {"verdict": None, "counterexample": "", "purpose": "", "goal": ""}

type Work = Callable[[Run, State], State]


def as_node(schema: type[Settings], work: Work, opens_run: bool = False) -> Any:
    def node(state: State, runtime: Runtime[Any], config: RunnableConfig) -> State:
        context = context_of(runtime.context or schema())
        opens = opens_run and is_new_input(state)
        run = open_run(state, context) if opens else run_of(state, context, config)
        if run.settings.player != "twin":
            raise BadInputError("a baseline plays outside the graph: use `twin play` or `evals.play`")
        is_another_run = run.folder.name != state.get("run")
        with run.exclusive():
            report_progress(run, config["metadata"]["langgraph_node"])
            try:
                if source := _persons_twin(run, state, opens):
                    _adopt(run, source)
                update = work(run, state) | {"status": "playing", "result": None}
            except StopRunError as stop:
                result = run.stop(stop).model_dump(mode="json")
                update = {"status": stop.status, "result": result, "plan": []}
            except GraphInterrupt:
                run.save_result()
                if not is_another_run:
                    raise
                # An interrupt would lose the fork's name, so the graph comes round to ask again.
                update = {"status": "playing"}
            run.save_versions()
            update = (NOTHING_SEEN if opens and is_another_run else State()) | update | _snapshot(run)
            update["thread"] = thread_of(config)
            update |= showing(run.history.twin.source, state | update)
        if update["status"] != "playing" and not run.journal.held:
            runs.close(run)
        changed: Any = {key: value for key, value in update.items() if state.get(key, ...) != value}
        return changed  # type: ignore[no-any-return]

    return node


def report_progress(run: Run, node: str) -> None:
    """A custom stream event. The frame is packed as in `twin.frames`."""
    history, last = run.history, run.history.log[-1]
    spent = history.spent()
    (run.on_progress or get_stream_writer())(
        {
            "run": run.folder.name,
            "node": node,
            "level": last.level,
            "levels": history.opening["levels"],
            "actions": len(history.log) - 1,
            "tokens": spent["input"] + spent["output"],
            "dollars": spent["dollars"],
            "frame": last.packed_frame,
        }
    )


def _persons_twin(run: Run, state: State, is_input: bool) -> str | None:
    """A starting twin counts once, so that a server which tries the same input again undoes no author's work."""
    if is_input and (source := state.get("starting_twin")):
        return None if any(version.source == source for version in run.history.versions) else source
    return None if is_input and run.folder.name != state.get("run") else edited_twin(state)


def _adopt(run: Run, source: str) -> None:
    if source != run.history.twin.source and run.history.log[-1].phase != "won":
        run.bench.rewrite(source, "given in the graph's state", by="person")
        if run.history.authors_turn:
            run.bench.aim(Aim("goal", TWINS_GOAL))


def _snapshot(run: Run) -> State:
    history, version = run.history, run.history.versions[-1]
    edit = f"version {len(history.versions) - 1}, by {version.by} after {version.at} actions: {version.why}"
    return {
        "game": "",
        "run_id": "",
        "starting_twin": "",
        "run": run.folder.name,
        "board": _board(history.log[-1]),
        "level": history.log[-1].level,
        "actions": len(history.log) - 1,
        "last_edit": edit[:300],
        "twin_id": version.id,
        "head": history.head,
        "seq": history.last.seq if history.last else -1,
    }


@lru_cache(maxsize=64)
def _board(last: Transition) -> str:
    return data_url(png([last.frame], zoom=2))
