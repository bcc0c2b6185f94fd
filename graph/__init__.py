"""The LangGraph agent. `from twin.graph import graph` gives it compiled, and `Context` holds its settings."""

from typing import Any

__all__ = ["Context", "Result", "graph"]


def __getattr__(name: str) -> Any:
    # Built on first use: importing LangGraph takes a second, and most commands never need it.
    if name == "graph":
        from twin.graph.builder import build
        from twin.graph.context import Context

        return globals().setdefault(name, build(Context))
    if name in ("Context", "Result"):
        from twin.graph import context, result

        return {"Context": context.Context, "Result": result.Result}[name]
    raise AttributeError(name)
