"""The graph, written as its diagram."""

from functools import partial
from typing import Any

from langgraph.graph import START, StateGraph

from twin.graph.context import Settings
from twin.graph.edges import after_validate, consistency_gate, to_observe, to_validate
from twin.graph.nodes.dynamics_wall import dynamics_wall
from twin.graph.nodes.execute_checked import execute_checked
from twin.graph.nodes.goal_wall import goal_wall
from twin.graph.nodes.observe import observe
from twin.graph.nodes.plan import plan
from twin.graph.nodes.validate import validate
from twin.graph.state import Input, Output, State
from twin.graph.step import as_node

MAX_STEPS = 100_000_000  # the run's own budgets end it


def build(context_schema: type[Settings], checkpointer: Any = None) -> Any:
    builder = StateGraph(State, context_schema, input_schema=Input, output_schema=Output)
    node = partial(as_node, context_schema)
    builder.add_node("Observe", node(observe, opens_run=True))
    builder.add_node("Validate", node(validate))
    builder.add_node("DynamicsWall", node(dynamics_wall))
    builder.add_node("Plan", node(plan))
    builder.add_node("GoalWall", node(goal_wall))
    builder.add_node("ExecuteChecked", node(execute_checked))

    builder.add_edge(START, "Observe")
    builder.add_conditional_edges("Observe", to_validate)
    builder.add_conditional_edges("Validate", after_validate)
    builder.add_conditional_edges("DynamicsWall", to_validate)
    builder.add_conditional_edges("Plan", consistency_gate)
    builder.add_conditional_edges("GoalWall", to_validate)
    builder.add_conditional_edges("ExecuteChecked", to_observe)
    return builder.compile(checkpointer, name="Twin").with_config(recursion_limit=MAX_STEPS)
