"""Forks, copies, crashes and edits, on the server's graph in this process."""

from contextlib import closing

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from tests.arc_server import arc_server
from twin.errors import BadInputError
from twin.evals.benchmarks.state_size import STATE_LIMIT, size_of
from twin.graph import runs
from twin.graph.builder import build
from twin.graph.context import Settings
from twin.graph.keeper import Keeper

THREAD, COPY = ({"configurable": {"thread_id": name}} for name in ("one", "copy"))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TWIN_RUNS_DIR", str(tmp_path / "runs"))
    return tmp_path / "runs"


@pytest.fixture
def keeper():
    with closing(Keeper()) as opened:
        yield opened


@pytest.fixture
def graph(folder, keeper):
    return build(Settings, InMemorySaver(), keeper)


@pytest.fixture
def maze(maze_source):
    return {"game": "maze", "starting_twin": maze_source}


def first_before(graph, node):
    return [step for step in graph.get_state_history(THREAD) if step.next == (node,)][-1]


def test_an_online_run_refuses_a_past_step_and_sends_nothing(graph, maze, tmp_path, monkeypatch):
    with arc_server(cache=tmp_path) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        run = graph.invoke(maze, THREAD, context={"online": True, "max_actions": 8})["run"]
        step = first_before(graph, "ExecuteChecked")
        for checkpoint in (step.config, graph.update_state(step.config, {"plan": [[1]]})):
            with pytest.raises(BadInputError, match="cannot be taken back"):
                graph.invoke(None, checkpoint)
        assert len(server.applied) == 8
        result = graph.invoke({"run_id": run}, THREAD, context={"max_actions": None})["result"]
        assert (result["status"], result["actions"], len(server.plays)) == ("won", len(server.applied), 1)


def test_a_step_lost_in_a_crash_catches_up_and_does_not_fork(graph, maze, folder, monkeypatch):
    graph.invoke(maze, THREAD, interrupt_before=["ExecuteChecked"])
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("twin.graph.step._position", lambda run: 1 / 0)
        graph.invoke(None, THREAD)
    [run] = folder.iterdir()
    assert graph.get_state(THREAD).values["actions"] == 0 < len(runs.read(run).log) - 1
    result = graph.invoke(None, THREAD)["result"]
    assert (result["status"], result["fork_of"], result["predicted_exactly"]) == ("won", None, 1)


def test_a_step_is_still_past_after_many_edits(graph, maze):
    run = graph.invoke(maze, THREAD, context={"max_actions": 3})["run"]
    checkpoint = first_before(graph, "ExecuteChecked").config
    for _ in range(30):
        checkpoint = graph.update_state(checkpoint, {"plan": [[1]]}, as_node="Plan")
    assert graph.invoke(None, checkpoint)["result"]["fork_of"] == run


def test_a_copy_of_a_thread_forks_and_leaves_the_original_alone(graph, maze, folder):
    run = graph.invoke(maze, THREAD, context={"max_actions": 3}, interrupt_before=["ExecuteChecked"])["run"]
    graph.update_state(COPY, graph.get_state(THREAD).values, as_node="Plan")
    assert graph.invoke(None, COPY)["result"]["fork_of"] == run
    assert len(runs.read(folder / run).log) == 1


def test_a_question_asked_again_forks_once(graph, folder, maze_source):
    answer = Command(resume={"tool": "edit", "args": {"source": maze_source}})
    run = graph.invoke({"game": "maze"}, THREAD, context={"author": "external", "max_actions": 3})["run"]
    graph.invoke(answer, THREAD)
    assert graph.invoke(None, first_before(graph, "GoalWall").config)["__interrupt__"]
    result = graph.invoke(answer, THREAD)["result"]
    assert (result["fork_of"], result["actions"], len(list(folder.iterdir()))) == (run, 3, 2)


def test_an_edit_answers_a_waiting_question(graph, maze_source):
    graph.invoke({"game": "maze"}, THREAD, context={"author": "external", "max_actions": 3})
    graph.update_state(THREAD, {"twin": maze_source})
    result = graph.invoke(None, THREAD)["result"]
    assert (result["actions"], result["predicted_exactly"], result["fork_of"]) == (3, 1, None)


def test_a_wrong_edit_before_executing_sends_no_action(graph, maze, maze_source):
    graph.invoke(maze, THREAD, interrupt_before=["ExecuteChecked"])
    graph.update_state(THREAD, {"twin": maze_source.replace("full=10", "full=11")})
    graph.invoke(None, THREAD, interrupt_before=["DynamicsWall"])
    state = graph.get_state(THREAD).values
    assert (state["actions"], state["verdict"]["clean"]) == (0, False) and state["counterexample"]


def test_the_same_input_on_a_used_thread_starts_afresh_from_its_twin(graph, maze):
    first, second = (graph.invoke(maze, THREAD, context={"max_actions": 3})["result"] for _ in range(2))
    assert first["run"] != second["run"]
    assert first["predicted_exactly"] == second["predicted_exactly"] == 1


def test_input_tried_again_does_not_undo_a_later_twin(graph, maze, maze_source):
    given, later = maze | {"run_id": "named"}, f"{maze_source}# later\n"
    graph.invoke(given, THREAD, context={"max_actions": 1})
    graph.update_state(THREAD, {"twin": later})
    graph.invoke({}, THREAD, context={"max_actions": 2})
    graph.invoke(given, COPY, context={"max_actions": 3})
    state = graph.get_state(COPY).values
    assert (state["twin"], state["actions"]) == (later, 3)


@pytest.mark.parametrize("padding", [50_000, 200_000])
def test_state_stays_small_whatever_the_twins_size(graph, maze, folder, padding):
    source = f"{maze['starting_twin']}#{'x' * padding}\n"
    run = graph.invoke(maze | {"starting_twin": source}, THREAD, context={"max_actions": 3})["run"]
    states = [step.values for step in graph.get_state_history(THREAD) if step.values.get("run")]
    assert max(map(size_of, states)) < STATE_LIMIT
    assert (states[0]["twin"] == source) == (padding == 50_000)
    assert runs.read(folder / run).twin.source == source


def test_a_twin_past_the_limit_makes_no_run(graph, folder):
    with pytest.raises(BadInputError, match="limit"):
        graph.invoke({"starting_twin": "#" * 300_000}, THREAD)
    assert not folder.exists()


def test_an_edited_state_cannot_name_a_run_outside_the_servers_folder(graph, maze, folder, keeper):
    run = graph.invoke(maze, THREAD, interrupt_before=["Plan"])["run"]
    keeper.close()
    outside = (folder / run).rename(folder.parent / "outside")
    for name in (str(outside), "../outside"):
        graph.update_state(THREAD, {"run": name}, as_node="Validate")
        with pytest.raises(BadInputError, match="not a run's name"):
            graph.invoke(None, THREAD)
