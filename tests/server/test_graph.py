"""The graph as a LangGraph user meets it, in this process."""

import asyncio
from contextlib import closing
from dataclasses import dataclass
from typing import TypedDict

import pytest
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from tests.server.test_parts import MAZE, Writer, scripted
from twin.errors import BadInputError
from twin.evals.benchmarks.state_size import STATE_LIMIT, size_of
from twin.graph import Context, build, graph, runs
from twin.graph.context import Settings
from twin.graph.keeper import Keeper

THREAD = {"configurable": {"thread_id": "one"}}
GIVEN = {"game": "maze", "starting_twin": MAZE}
WRONG = MAZE.replace("full=10", "full=11")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TWIN_RUNS_DIR", str(tmp_path / "runs"))


@pytest.fixture
def keeper():
    with closing(Keeper()) as opened:
        yield opened


@pytest.fixture
def saved(keeper):
    return build(Context, InMemorySaver(), keeper)


def test_a_batch_is_won_whatever_the_recursion_limit():
    assert [output["status"] for output in graph.batch([GIVEN, GIVEN], {"recursion_limit": 5})] == ["won", "won"]


@dataclass
class ParentContext:
    max_actions: int = 2
    user: str = "someone"


class ParentState(MessagesState):
    game: str
    starting_twin: str
    result: dict


@pytest.mark.parametrize(
    ("schema", "context"),
    [(ParentContext, ParentContext()), (TypedDict("Plain", {"max_actions": int}), vars(ParentContext()))],
)
def test_it_is_a_subgraph_that_leaves_its_parents_messages_alone(schema, context):
    builder = StateGraph(ParentState, schema).add_node("twin", graph).add_edge(START, "twin")
    parent, given = builder.compile(InMemorySaver()), GIVEN | {"messages": [("user", "hello")]}
    state = asyncio.run(parent.ainvoke(given, THREAD | {"recursion_limit": 3}, context=context))
    assert (state["result"]["actions"], state["result"]["helped"], len(state["messages"])) == (2, False, 1)


def test_configurable_holds_settings_too():
    assert graph.invoke(GIVEN, {"configurable": {"max_actions": 2}})["result"]["actions"] == 2


@pytest.mark.parametrize(
    ("given", "context", "cause"),
    [
        ({"game_id": "lamps"}, None, "did you mean game"),
        ({"game": "lamps"}, {"max_action": 2}, "did you mean max_actions"),
        ({"messages": [("user", "play lamps")]}, None, "there is no run"),
        ({"game": "lamps", "messages": ["x" * 5000]}, None, "at most"),
        ({"game": "lamps", "messages": [7]}, None, "must be a list"),
    ],
)
def test_what_would_be_ignored_is_refused(given, context, cause, tmp_path):
    with pytest.raises(BadInputError, match=cause):
        graph.invoke(given, context=context)
    assert not (tmp_path / "runs").exists()


def test_a_fork_takes_other_settings(saved):
    first = saved.invoke(GIVEN, THREAD, context={"max_actions": 2})
    step = [step for step in saved.get_state_history(THREAD) if step.next == ("ExecuteChecked",)][-1]
    result = saved.invoke(None, step.config, context={"max_actions": 4})["result"]
    assert (result["fork_of"], result["actions"]) == (first["run"], 4)


def test_a_replaced_node_is_used_and_cannot_open_the_gate():
    def trusting(state, bench):
        assert not hasattr(bench, "game")
        return {"verdict": {"clean": True, "twin_id": state["twin_id"], "head": state["head"]}}

    nodes = {"Validate": trusting, "Plan": lambda state, bench: {"plan": [[1]]}}
    assert build(nodes=nodes).invoke(GIVEN, context={"max_actions": 2})["result"]["actions"] == 2
    result = build(nodes=nodes).invoke(GIVEN | {"starting_twin": WRONG})["result"]
    assert (result["status"], result["actions"]) == ("blocked", 0)
    for name in ("Observe", "ExecuteChecked"):
        with pytest.raises(BadInputError, match="cannot be replaced"):
            build(nodes={name: trusting})


def test_a_hint_reaches_the_author_once(saved):
    saved.invoke({"game": "maze"}, THREAD, context={"author": "external"}, interrupt_before=["GoalWall"])
    saved.update_state(THREAD, {"messages": [("user", "Find the key.")]})
    [question] = saved.invoke(None, THREAD)["__interrupt__"]
    assert "Find the key." in question.value["brief"]
    [question] = saved.invoke(Command(resume={"tool": "notes", "args": {"text": "keys"}}), THREAD)["__interrupt__"]
    state = saved.get_state(THREAD).values
    assert "Find the key." not in question.value["brief"] and state["notes"] == "keys"
    assert [message.type for message in state["messages"]] == ["human", "ai", "tool"]


def test_the_state_stays_small_whatever_the_model_says(saved):
    long = "\N{GRINNING FACE}" * 3900
    calls = [("notes", {"text": long}), *[("python", {"code": f"print('{long}' * 9)"})] * 6]
    model = scripted(*calls, ("edit", {"source": f"{MAZE}#{'x' * 20_000}\n"}))
    states = list(
        saved.stream({"game": "maze"}, THREAD, context={"model": model, "max_actions": 1}, stream_mode="values")
    )
    assert max(map(size_of, states)) < STATE_LIMIT
    assert states[-1]["actions"] == 1 and states[-1]["messages"][-2].tool_calls[0]["name"] == "edit"


def test_a_trace_names_the_game_and_has_spans_for_the_work_and_none_for_routers():
    tracer = RunCollectorCallbackHandler()
    graph.invoke({"game": "maze"}, {"callbacks": [tracer]}, context={"model": scripted(), "max_actions": 1, "seed": 3})
    [root] = tracer.traced_runs
    spans = [root]
    for span in spans:
        spans += span.child_runs
    labels = {"game": "maze-v1", "seed": 3, "model": "GenericFakeChatModel"}
    assert all(labels.items() <= span.metadata.items() for span in spans)
    assert {span.name for span in spans if span.run_type == "tool"} == {"edit"}
    assert {"replay", "search"} <= {span.name for span in spans}
    assert not {"consistency_gate", "after_validate", "to_validate", "to_observe"} & {span.name for span in spans}


def test_play_under_a_new_release_says_so(saved, monkeypatch):
    saved.invoke(GIVEN, THREAD, context={"max_actions": 1}, interrupt_before=["ExecuteChecked"])
    monkeypatch.setattr("twin.graph.run.release", lambda: "9.9")
    assert saved.invoke(None, THREAD)["result"]["release"].endswith("+9.9")


def test_a_lowered_ceiling_holds_a_run_in_mid_play(keeper, monkeypatch):
    served = build(Settings, InMemorySaver(), keeper)
    served.invoke(GIVEN, THREAD, interrupt_before=["ExecuteChecked"])
    monkeypatch.setenv("TWIN_CEILINGS", '{"max_actions": 2}')
    assert served.invoke(None, THREAD)["result"]["actions"] == 2


def test_a_server_has_ceilings_by_default_and_its_operators_parts(tmp_path):
    asked = {"max_cost": 1e6, "max_tokens": 10**12, "search_seconds": 3600, "author": "builtin", "max_actions": 1}
    output = build(Settings, settings={"author": Writer()}).invoke({"game": "maze"}, context=asked)
    settings = runs.read(tmp_path / "runs" / output["run"]).standing.settings
    assert [settings[name] for name in ("max_cost", "max_tokens", "search_seconds")] == [25, 10_000_000, 120]
    assert settings["max_seconds"] and output["result"]["author"].endswith(":Writer")


@pytest.mark.parametrize("context", [{"author": "tests.server.test_parts:Writer"}, {"prompts": "."}])
def test_the_python_graph_takes_no_path_once_it_is_on_a_server(context):
    with pytest.raises(BadInputError, match="a caller cannot set"):
        graph.invoke(GIVEN, {"configurable": {"graph_id": "twin"}}, context=context)
