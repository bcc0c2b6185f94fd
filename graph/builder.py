"""The graph, written as its diagram."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

from twin.authors.workbench import Workbench
from twin.errors import BadInputError
from twin.graph.compiled import TwinGraph
from twin.graph.context import Context, Settings
from twin.graph.edges import Router, after_validate, consistency_gate, to_observe, to_validate
from twin.graph.keeper import Keeper
from twin.graph.nodes.dynamics_wall import dynamics_wall
from twin.graph.nodes.execute_checked import execute_checked
from twin.graph.nodes.goal_wall import goal_wall
from twin.graph.nodes.observe import observe
from twin.graph.nodes.plan import plan
from twin.graph.nodes.validate import validate
from twin.graph.state import Input, Output, State
from twin.graph.step import Work, take_step
from twin.graph.threads import Threads

type Node = Callable[[State, Workbench], State]

REPLACEABLE: dict[str, Node] = {
    "Validate": validate,
    "DynamicsWall": dynamics_wall,
    "Plan": plan,
    "GoalWall": goal_wall,
}


def build(
    context_schema: type[Settings] = Context,
    checkpointer: Any = None,
    keeper: Keeper | None = None,
    *,
    nodes: Mapping[str, Node] | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Any:
    """`nodes` take the place of those with the same names. `settings` hold for every run, whatever a caller asks."""
    if fixed := sorted(set(nodes or {}) - set(REPLACEABLE)):
        raise BadInputError(f"node {fixed[0]} cannot be replaced: only {', '.join(REPLACEABLE)} can")
    bench_nodes = REPLACEABLE | dict(nodes or {})
    threads = Threads(context_schema, keeper or Keeper(), dict(settings or {}))

    def with_run(work: Work) -> Any:
        def node(state: State, runtime: Runtime[Any]) -> State:
            with threads.resumed(state, runtime) as run:
                return take_step(run, state, work)

        return node

    def with_bench(name: str) -> Any:
        return with_run(lambda state, run: bench_nodes[name](state, run.bench))

    # A server streams only what the output schema names, and its clients want to see every step.
    output = Output if issubclass(context_schema, Context) else State
    builder = StateGraph(State, context_schema, input_schema=Input, output_schema=output)
    builder.add_node("Observe", partial(observe, threads))
    builder.add_node("Validate", with_bench("Validate"))
    builder.add_node("DynamicsWall", with_bench("DynamicsWall"))
    builder.add_node("Plan", with_bench("Plan"))
    builder.add_node("GoalWall", with_bench("GoalWall"))
    builder.add_node("ExecuteChecked", with_run(execute_checked))

    def route(node: str, choose: Callable[[State], str]) -> None:
        router = Router(choose)
        builder.add_conditional_edges(node, router, router.destinations)

    builder.add_edge(START, "Observe")
    route("Observe", to_validate)
    route("Validate", after_validate)
    route("DynamicsWall", to_validate)
    route("Plan", consistency_gate)
    route("GoalWall", to_validate)
    route("ExecuteChecked", to_observe)
    threads.graph = TwinGraph.of(builder.compile(checkpointer, name="Twin"))
    return threads.graph
