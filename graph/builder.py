"""The graph, written as its diagram."""

from collections.abc import Callable
from functools import partial
from typing import Any

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

from twin.authors.workbench import Workbench
from twin.graph.context import Settings
from twin.graph.edges import after_validate, consistency_gate, to_observe, to_validate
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

MAX_STEPS = 100_000_000  # the run's own budgets end it


def build(context_schema: type[Settings], checkpointer: Any = None, keeper: Keeper | None = None) -> Any:
    threads = Threads(context_schema, keeper or Keeper())

    def with_run(work: Work) -> Any:
        def node(state: State, runtime: Runtime[Any]) -> State:
            with threads.resumed(state, runtime) as run:
                return take_step(run, state, work)

        return node

    def with_bench(work: Callable[[State, Workbench], State]) -> Any:
        return with_run(lambda state, run: work(state, run.bench))

    builder = StateGraph(State, context_schema, input_schema=Input, output_schema=Output)
    builder.add_node("Observe", partial(observe, threads))
    builder.add_node("Validate", with_bench(validate))
    builder.add_node("DynamicsWall", with_bench(dynamics_wall))
    builder.add_node("Plan", with_bench(plan))
    builder.add_node("GoalWall", with_bench(goal_wall))
    builder.add_node("ExecuteChecked", with_run(execute_checked))

    builder.add_edge(START, "Observe")
    builder.add_conditional_edges("Observe", to_validate)
    builder.add_conditional_edges("Validate", after_validate)
    builder.add_conditional_edges("DynamicsWall", to_validate)
    builder.add_conditional_edges("Plan", consistency_gate)
    builder.add_conditional_edges("GoalWall", to_validate)
    builder.add_conditional_edges("ExecuteChecked", to_observe)
    threads.graph = builder.compile(checkpointer, name="Twin").with_config(recursion_limit=MAX_STEPS)
    return threads.graph
