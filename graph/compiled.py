"""The compiled graph, with checks on the way in. `invoke`, `batch` and a server all come through `stream`."""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import aclosing
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.graph.state import CompiledStateGraph

from twin.graph.asking import refuse_unknown
from twin.graph.context import Context
from twin.graph.messages import check_hints
from twin.graph.state import Input

MAX_STEPS = 100_000_000


class TwinGraph(CompiledStateGraph[Any, Any, Any, Any]):
    """A game takes thousands of steps, so a caller's `recursion_limit` is set aside. The run's own budgets end it."""

    @classmethod
    def of(cls, compiled: CompiledStateGraph[Any, Any, Any, Any]) -> "TwinGraph":
        compiled.__class__ = cls  # `compile` cannot be told which class to make, and copies keep this one
        assert isinstance(compiled, cls)
        return compiled

    def stream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Iterator[Any]:
        yield from super().stream(*self._admitted(input, config, options.get("context")), **options)

    async def astream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> AsyncIterator[Any]:
        events: Any = super().astream(*self._admitted(input, config, options.get("context")), **options)
        async with aclosing(events):
            async for event in events:
                yield event

    def _admitted(self, given: Any, config: RunnableConfig | None, context: Any) -> tuple[Any, RunnableConfig]:
        config = config or {}
        if isinstance(given, Mapping) and config.get("configurable", {}).get("checkpoint_ns"):
            # As a node of another graph it is given that graph's whole state, whose messages are no hints.
            given = {name: value for name, value in given.items() if name != "messages"}
        elif isinstance(given, Mapping):
            refuse_unknown("input", given, Input.model_fields)
            check_hints(given.get("messages"))
        if isinstance(context, Mapping):
            schema: Any = self.context_schema
            refuse_unknown("setting", context, [*schema.model_fields, *(["game"] if schema is Context else [])])
        return given, {**config, "recursion_limit": MAX_STEPS}
