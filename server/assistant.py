"""The graph that a server offers. Its callers choose `Settings`, which hold no path and no endpoint."""

from collections.abc import Callable, Mapping
from typing import Any

from langgraph_sdk.runtime import ServerRuntime

from twin.errors import BadInputError
from twin.graph.asking import refuse_unknown
from twin.graph.builder import Node, build
from twin.graph.context import Context, Settings

# A server merges `configurable` into the context, and its clients put keys of their own there.
PLATFORM_KEYS = ("_", "x-", "langgraph", "langsmith", "checkpoint", "thread_", "assistant_", "graph_", "run_", "user_")


def assistant(nodes: Mapping[str, Node] | None = None, **settings: Any) -> Callable[[ServerRuntime[Any]], Any]:
    """A graph for langgraph.json. The settings are the operator's: any of `Context`, and no caller can change them."""
    if places := sorted(settings.keys() & {"out", "runs_dir", "games_dir", "journal_url"}):
        raise BadInputError(f"a server takes no {places[0]} here: its routes find runs and games by its environment")
    Context.of(**settings)
    compiled = build(Settings, nodes=nodes, settings=settings)

    def for_request(runtime: ServerRuntime) -> Any:  # type: ignore[type-arg]  # the server looks for this very name
        """Only here is the context whole: the server goes on to drop the keys that it does not know."""
        context = runtime.execution_runtime and runtime.execution_runtime.context
        if isinstance(context, Mapping):
            asked = [name for name in context if not name.startswith(PLATFORM_KEYS)]
            refuse_unknown("setting", asked, Settings.model_fields)
        return compiled

    return for_request


graph = assistant()
