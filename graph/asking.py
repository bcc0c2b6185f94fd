"""From what a graph is called with, to the context of its run."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import fields, is_dataclass
from difflib import get_close_matches
from typing import Any

from langgraph.config import get_config
from langgraph.runtime import Runtime
from pydantic import BaseModel

from twin.errors import BadInputError
from twin.graph.context import Context, Settings


def context_of(runtime: Runtime[Any], schema: type[Settings], own: dict[str, Any]) -> Context:
    """`own` are the settings that the graph was built with. On a server, any graph takes only `Settings`."""
    given, server = runtime.context, runtime.server_info
    is_served = server is not None or not issubclass(schema, Context)
    names = Settings.model_fields if is_served else Context.model_fields
    # A parent graph's context and `configurable` hold other things too.
    asked = {name: value for name, value in (get_config()["configurable"] | _as_dict(given)).items() if name in names}
    if is_served:
        from twin.graph.serving import ServedContext  # it loads the model's client, which builtin never needs

        if isinstance(given, Context) and (extra := given.model_fields_set - names.keys()):
            advice = "its operator gives paths and parts to twin.server.assistant.assistant"
            raise BadInputError(f"on a server a caller cannot set {', '.join(sorted(extra))}: {advice}")
        caller = server.user.identity if server and server.user else None
        return ServedContext.for_caller(caller or None, Settings.checked(asked).model_dump(exclude_unset=True), own)
    if isinstance(given, Context) and not own and asked.keys() <= given.model_fields_set:
        return given
    return Context.checked(_with_objects(asked) | own)


def refuse_unknown(kind: str, given: Iterable[Any], known: Collection[str]) -> None:
    """LangGraph would drop them without a word."""
    for name in given:
        if name not in known:
            near = get_close_matches(str(name), known, n=1)
            advice = f"did you mean {near[0]}?" if near else f"a caller can give {', '.join(known)}"
            raise BadInputError(f"there is no {kind} {name!r:.60} here: {advice}")


def _as_dict(context: Any) -> dict[str, Any]:
    if isinstance(context, BaseModel):
        is_ours = isinstance(context, Settings)  # a parent's defaults are choices, and ours are not
        return {name: value for name, value in context if not is_ours or name in context.model_fields_set}
    if is_dataclass(context):
        return {field.name: getattr(context, field.name) for field in fields(context)}
    return dict(context) if isinstance(context, Mapping) else {}


def _with_objects(settings: dict[str, Any]) -> dict[str, Any]:
    """Puts back the parts that a `Context` had set aside, so that they can be merged with others."""
    named = settings | settings.get("imports", {}) | settings.get("objects", {})
    return {name: value for name, value in named.items() if name not in ("imports", "objects")}
