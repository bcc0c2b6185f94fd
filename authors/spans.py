"""Spans in a trace, for tool calls, replays and searches. With no tracer, a span only looks up a variable."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from langchain_core.callbacks import CallbackManager

_parent: "ContextVar[CallbackManager | None]" = ContextVar("parent span", default=None)


def span(
    name: str, kind: Literal["chain", "tool"] = "chain", /, **inputs: Any
) -> AbstractContextManager[dict[str, Any]]:
    """What the block puts into the dict that it is given becomes the span's output."""
    parent = _parent.get()
    return nullcontext({}) if parent is None else _span(parent, name, kind, inputs)


@contextmanager
def under(parent: "CallbackManager | None") -> Iterator[None]:
    """Spans in the block are reported to these callbacks."""
    token = _parent.set(parent)
    try:
        yield
    finally:
        _parent.reset(token)


@contextmanager
def _span(parent: "CallbackManager", name: str, kind: str, inputs: dict[str, Any]) -> Iterator[dict[str, Any]]:
    outputs: dict[str, Any] = {}
    if kind == "tool":
        tool = parent.on_tool_start({"name": name}, str(inputs), name=name, inputs=inputs)
        end, fail, child = tool.on_tool_end, tool.on_tool_error, tool.get_child()
    else:
        chain = parent.on_chain_start(None, inputs, name=name)
        end, fail, child = chain.on_chain_end, chain.on_chain_error, chain.get_child()  # type: ignore[assignment]
    try:
        with under(child):
            yield outputs
    except BaseException as error:
        fail(error)
        raise
    end(outputs)
