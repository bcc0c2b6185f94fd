"""The LangGraph agent. `from twin.graph import graph` gives it compiled, and `Context` holds its settings."""

from typing import Any

from twin.graph.context import Context
from twin.journal.result import Result

__all__ = ["Context", "Result", "graph"]


def __getattr__(name: str) -> Any:
    # Built on first use: importing LangGraph takes a second, and most commands never need it.
    if name != "graph":
        raise AttributeError(name)
    from twin.graph.builder import build

    return globals().setdefault(name, build(Context))
