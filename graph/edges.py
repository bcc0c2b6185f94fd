"""The routers. A run that has stopped leaves for the end from any node."""

from collections.abc import Callable
from typing import Any, Literal, get_args, get_type_hints

from langchain_core.runnables import Runnable

from twin.graph.state import State, verdict_is_clean


def consistency_gate(state: State) -> Literal["ExecuteChecked", "GoalWall", "Validate", "__end__"]:
    """The only way into ExecuteChecked: a plan, and a clean replay of this twin on the whole log."""
    if _stopped(state):
        return "__end__"
    if not verdict_is_clean(state):
        return "Validate"
    return "ExecuteChecked" if state.get("plan") else "GoalWall"


def after_validate(state: State) -> Literal["Plan", "DynamicsWall", "__end__"]:
    if _stopped(state):
        return "__end__"
    return "Plan" if verdict_is_clean(state) else "DynamicsWall"


def to_validate(state: State) -> Literal["Validate", "__end__"]:
    return "__end__" if _stopped(state) else "Validate"


def to_observe(state: State) -> Literal["Observe", "__end__"]:
    return "__end__" if _stopped(state) else "Observe"


class Router(Runnable[State, str]):
    """Runs a router with no span. As plain functions, they would be half of every trace."""

    def __init__(self, choose: Callable[[State], str]) -> None:
        self.choose, self.name = choose, choose.__name__
        self.destinations = list(get_args(get_type_hints(choose)["return"]))

    def invoke(self, input: State, config: Any = None, **_: Any) -> str:
        return self.choose(input)

    async def ainvoke(self, input: State, config: Any = None, **_: Any) -> str:
        return self.choose(input)


def _stopped(state: State) -> bool:
    return state.get("status", "playing") != "playing"
