"""The LangGraph agent. `from twin.graph import graph` gives it compiled, and `Context` holds its settings.

`build` compiles another, with a checkpointer or with nodes of your own.
"""

from typing import Any

from twin.graph.context import Context
from twin.journal.result import Result

__all__ = ["Context", "Result", "build", "graph"]


def __getattr__(name: str) -> Any:
    # Built on first use: importing LangGraph takes a second, and most commands never need it.
    if name not in ("build", "graph"):
        raise AttributeError(name)
    from twin.graph.builder import build

    return build if name == "build" else globals().setdefault(name, build())
