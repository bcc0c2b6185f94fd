"""What a node adds to a trace: the game, seed and model, and a parent for its spans."""

from contextlib import AbstractContextManager, nullcontext

from langchain_core.callbacks import BaseCallbackManager
from langchain_core.runnables.config import get_callback_manager_for_config
from langchain_core.tracers import BaseTracer
from langgraph.config import get_config

from twin.authors import spans
from twin.graph.run import Run


def traced(run: Run) -> AbstractContextManager[None]:
    config = get_config()
    callbacks = config.get("callbacks")
    if not (isinstance(callbacks, BaseCallbackManager) and callbacks.handlers):
        return nullcontext()
    settings = run.settings
    labels = {"game": run.history.opening.game_id, "seed": settings.seed, "author": settings.author, "run": run.name}
    if settings.author == "model":
        labels["model"] = settings.model
    config["metadata"].update(labels)  # for the model's spans, and ours
    # The node's span and the graph's began before the run was open, and so before these were known.
    for tracer in callbacks.handlers:
        if isinstance(tracer, BaseTracer) and (node := tracer.run_map.get(str(callbacks.parent_run_id))):
            for span in filter(None, [node, tracer.run_map.get(str(node.parent_run_id))]):
                span.add_metadata(labels)
    return spans.under(get_callback_manager_for_config(config))
