"""What Studio does, through langgraph-sdk against a real `langgraph dev` that has no key and watches its files."""

import base64
import io
import json
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest
from langgraph_sdk import get_sync_client
from PIL import Image

import twin
from tests.conftest import TWINS
from tests.model_server import Call, ModelServer
from tests.server.processes import dev_server, wait_for
from twin.evals.audit import audit

MAZE, LAMPS = ((TWINS / f"{name}.py").read_text() for name in ("maze", "lamps"))


@pytest.fixture(scope="module")
def model():
    with ModelServer([Call("edit", {"source": MAZE, "onward": True})]) as server:
        yield server


@pytest.fixture(scope="module")
def server(tmp_path_factory, model):
    with dev_server(tmp_path_factory.mktemp("dev"), {"OPENAI_BASE_URL": model.url}, reload=True) as started:
        yield started


@pytest.fixture
def client(server):
    with get_sync_client(url=server.url, api_key=None) as opened:
        yield opened


class Thread:
    def __init__(self, client, thread=None):
        self.client, self.id = client, (thread or client.threads.create())["thread_id"]

    def run(self, given=None, **options):
        """The state afterwards."""
        self.events = list(self.client.runs.stream(self.id, "twin", input=given, stream_mode="custom", **options))
        assert not [part.data for part in self.events if part.event == "error"]
        return self.client.threads.get_state(self.id)


def get(server, path):
    return httpx.get(f"{server.url}/twin/{path}", timeout=60)


def cells(picture):
    return np.array(Image.open(io.BytesIO(base64.b64decode(picture.partition(",")[2]))))[::2, ::2]


def entries(server, run):
    return get(server, f"runs/{run}/journal").json()["entries"]


def test_the_form_needs_nothing_and_every_setting_is_described(client):
    [assistant] = client.assistants.search()
    schemas = client.assistants.get_schemas(assistant["assistant_id"])
    for schema in (schemas["input_schema"], schemas["context_schema"]):
        assert not schema.get("required")
        assert all("description" in field and "default" in field for field in schema["properties"].values())
    assert "twin" in schemas["state_schema"]["properties"]


def test_a_game_is_won_with_no_key_and_its_progress_result_and_report_are_served(client, server):
    thread = Thread(client)
    state = thread.run({"game": "ferry"})["values"]
    result, run = state["result"], state["run"]
    assert (result["status"], result["author"], result["levels_completed"]) == ("won", "builtin", 3)
    assert cells(state["board"]).shape == (64, 64)
    counts = [part.data["actions"] for part in thread.events if part.event == "custom"]
    assert counts == sorted(counts) and set(counts) == set(range(result["actions"] + 1))
    assert get(server, f"runs/{run}").json() == result
    assert "def step" in get(server, f"runs/{run}/twin.py").text
    report = get(server, f"runs/{run}/report")
    assert "ferry-v1" in report.text and report.headers["content-security-policy"].startswith("sandbox")


def test_a_twin_edited_at_a_breakpoint_is_replayed_and_played(client, server):
    thread = Thread(client)
    paused = thread.run({"game": "maze"}, interrupt_before=["GoalWall"])
    assert (paused["next"], paused["values"]["actions"]) == (["GoalWall"], 0)
    client.threads.update_state(thread.id, {"twin": MAZE})
    paused = thread.run(interrupt_before=["ExecuteChecked"])["values"]
    assert paused["verdict"]["clean"] and paused["plan"] and paused["goal"] and "by person" in paused["last_edit"]
    result = thread.run()["values"]["result"]
    assert (result["status"], result["predicted_exactly"], result["fork_of"]) == ("won", 1, None)
    assert get(server, f"runs/{paused['run']}/twin.py").text == MAZE


def test_a_person_answers_as_the_external_author(client):
    thread = Thread(client)
    [question] = thread.run({"game": "maze"}, context={"author": "external"})["interrupts"]
    assert question["value"]["brief"] and question["value"]["tools"]
    [question] = thread.run(command={"resume": {"tool": "python", "args": {"code": "print(6 * 7)"}}})["interrupts"]
    assert "42" in question["value"]["brief"]
    answer = {"tool": "edit", "args": {"source": MAZE, "onward": True}}
    result = thread.run(command={"resume": answer})["values"]["result"]
    assert (result["status"], result["author"], result["author_turns"], result["fork_of"]) == (
        "won",
        "external",
        2,
        None,
    )


@pytest.mark.parametrize("edited", [False, True])
def test_a_past_step_forks_into_a_new_run(client, server, edited):
    thread = Thread(client)
    first = thread.run({"game": "maze", "starting_twin": MAZE})["values"]
    before = entries(server, first["run"])
    history = client.threads.get_history(thread.id, limit=100)
    step = next(step for step in history if step["next"] == ["ExecuteChecked"] and step["values"]["level"] == 1)
    checkpoint = step["checkpoint"]
    if edited:
        checkpoint = client.threads.update_state(thread.id, {"plan": [[1]]}, checkpoint=checkpoint)["checkpoint"]
    fork = thread.run(checkpoint_id=checkpoint["checkpoint_id"])["values"]
    assert (fork["result"]["status"], fork["result"]["fork_of"]) == ("won", first["run"])
    assert entries(server, first["run"]) == before
    shared = step["values"]["seq"] + 1
    assert entries(server, fork["run"])[:shared] == before[:shared]
    assert audit(server.folder / "data/twin/runs" / fork["run"], "local").clean


def test_concurrent_threads_share_nothing(client):
    inputs = [{"game": "maze", "starting_twin": MAZE}, {"game": "lamps", "starting_twin": LAMPS}] * 2
    with ThreadPoolExecutor(4) as pool:
        states = list(pool.map(lambda given: Thread(client).run(given)["values"], inputs))
    assert len({state["run"] for state in states}) == 4
    for given, state in zip(inputs, states, strict=True):
        assert (state["twin"], state["result"]["predicted_exactly"]) == (given["starting_twin"], 1)
        assert state["status"] == "won"


def test_every_step_shows_what_it_did_and_what_the_author_read_and_said(client, model):
    wrong = MAZE.replace("full=10", "full=11")
    model.requests.clear()
    model.script = [Call("edit", {"source": wrong}), Call("edit", {"source": MAZE, "onward": True})]
    given = {"game": "maze", "messages": [{"role": "user", "content": "Mind the bar."}]}
    context = {"author": "model", "skins": False, "manual": "Win. {{ 6 * 7 }}"}
    parts = list(client.runs.stream(Thread(client).id, "twin", input=given, context=context, stream_mode="updates"))
    updates = [step for part in parts if part.event == "updates" for step in part.data.items()]
    assert len(updates) > 15 and all(update["did"] for _, update in updates)

    first = next(update for node, update in updates if node == "GoalWall")
    brief, reply, answer = first["messages"]
    assert "Mind the bar." in json.dumps(brief) and reply["tool_calls"][0]["args"]["source"] == wrong
    assert answer["tool_call_id"] == reply["tool_calls"][0]["id"] and first["spent"]["input"] == 1000
    assert "Win. {{ 6 * 7 }}" in json.dumps(model.requests[0])

    node, found = next((node, update) for node, update in updates if update.get("counterexample"))
    predicted, real, difference = (cells(found[name]) for name in ("predicted", "real", "difference"))
    y, x = (int(axis[0]) for axis in (predicted != real).nonzero())
    assert node == "Validate" and f"y {y} x {x} is {real[y, x]}, not {predicted[y, x]}" in found["counterexample"]
    assert ((difference == real) == (predicted != real)).all()
    assert found["messages"][-1]["content"][1]["image_url"]["url"] == found["predicted"]
    assert (updates[-1][1]["result"]["status"], updates[-1][1]["result"]["helped"]) == ("won", True)


@pytest.mark.parametrize("name", ["base_url", "prompts", "twin", "out", "imports", "max_action"])
def test_callers_choose_no_path_and_no_endpoint(client, tmp_path, name):
    settings = {name: str(tmp_path / name)}
    for options in ({"context": settings}, {"config": {"configurable": settings}}):
        *_, error = client.runs.stream(None, "twin", input={"game": "maze"}, **options)
        assert f"no setting '{name}'" in error.data["message"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"run_id": "../up"}, "run_id"),
        ({"game": "../maze"}, "did you mean maze"),
        ({"game": 7}, "must be text"),
        ({"game_id": "lamps"}, "did you mean game"),
        ({"game": "tests.server.test_parts:Corridor"}, "not allowed"),
    ],
)
def test_bad_input_names_its_cause(client, given, cause):
    [error] = [part.data for part in client.runs.stream(None, "twin", input=given) if part.event == "error"]
    assert cause in error["message"]


@pytest.mark.parametrize("name", ["nothing", "%2e%2e", "a%00b"])
def test_an_unknown_run_is_not_found(server, name):
    assert {get(server, f"runs/{name}{page}").status_code for page in ("", "/report", "/journal", "/twin.py")} == {404}


def test_a_sweep_plays_on_the_server_and_keeps_its_runs_here(server, tmp_path):
    settings = {"server": server.url, "twin": TWINS / "maze.py", "out": tmp_path, "seeds": 2, "jobs": 2}
    assert [game.actions for game in twin.sweep("maze", total_actions=10, **settings).games] == [5, 5]
    results = twin.sweep("maze", **settings)
    assert (results.statuses, results.score) == ({"won": 2}, 100)
    assert all(game.run.parent == tmp_path and audit(game.run, "local").clean for game in results.games)
    assert json.loads((tmp_path / "maze-v1/result.json").read_text())["head"] == results.games[0].head


def test_a_runs_files_do_not_reload_the_server_though_the_projects_do(client, server):
    def reloads():
        return server.log.read_text().count("Reloading")

    Thread(client).run({"game": "maze", "starting_twin": MAZE})
    assert list((server.folder / "data").rglob("*.twin"))
    twin.play("maze", twin=TWINS / "maze.py", max_actions=1, runs_dir=server.project / "runs")
    time.sleep(1)
    assert reloads() == 0
    (server.project / "new.py").write_text("")
    wait_for(reloads)
    wait_for(server.answers)
