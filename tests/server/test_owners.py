"""Owners, ceilings and secrets, on a real `langgraph dev` that serves examples/deploy with its auth handler."""

import json
import tarfile

import httpx
import pytest
from langgraph_sdk import get_sync_client

from tests.arc_server import COOKIE, arc_server
from tests.conftest import TWINS
from tests.reliability.test_audit import forge
from tests.server.processes import ROOT, dev_server
from twin.evals.audit import audit
from twin.evals.report import render_run
from twin.games.folders import PRACTICE
from twin.graph import runs
from twin.journal.storage import Journal, Row

GIVEN = {"game": "maze", "starting_twin": (TWINS / "maze.py").read_text()}
PAGES = ("", "/report", "/journal", "/twin.py")
CEILINGS = {"max_actions": 3, "max_cost": 2, "max_tokens": 5000, "search_seconds": 20, "models": ["gpt-6.1-sol"]}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("owners")
    with arc_server(cache=folder / "cache") as arc:
        env = arc.env | {
            "API_KEYS": json.dumps({"owner-key": "owner", "other-key": "other"}),
            "TWIN_CEILINGS": json.dumps(CEILINGS),
            "TWIN_RUNS_DIR": str(folder / "runs"),
            "TWIN_GAMES_DIR": str(PRACTICE),
        }
        with dev_server(folder, env, project=ROOT / "examples/deploy") as started:
            yield started


class User:
    def __init__(self, server, name):
        self.url, self.key = server.url, f"{name}-key"
        self.client = get_sync_client(url=server.url, api_key=self.key)

    def thread(self):
        return self.client.threads.create()["thread_id"]

    def run(self, thread, given=None, **options):
        """The last state, or the error."""
        return list(self.client.runs.stream(thread, "twin", input=given, stream_mode="values", **options))[-1].data

    def get(self, path):
        return httpx.get(f"{self.url}/twin/runs/{path}", headers={"x-api-key": self.key}, timeout=60)


@pytest.fixture(scope="module")
def owner(server):
    return User(server, "owner")


@pytest.fixture(scope="module")
def other(server):
    return User(server, "other")


@pytest.fixture(scope="module")
def played(owner):
    greedy = {"max_actions": 10**6, "max_cost": 1e6, "search_seconds": 3600, "online": True}
    return owner.run(owner.thread(), GIVEN, context=greedy)


def test_every_route_shows_a_run_to_its_owner_alone(server, owner, other, played):
    for user, status in ((owner, 200), (other, 404), (User(server, "no"), 401)):
        assert {user.get(played["run"] + page).status_code for page in PAGES} == {status}


def test_another_user_cannot_go_on_with_it_or_fork_it(server, other, played):
    before = runs.read(server.folder / "runs" / played["run"]).seq
    thread = other.thread()
    assert "is not yours" in other.run(thread, {"run_id": played["run"]})["message"]
    for state in ({"thread": thread}, {"thread": "a copy", "seq": 1}):
        other.client.threads.update_state(thread, played | {"status": "playing"} | state, as_node="Validate")
        assert "is not yours" in other.run(thread)["message"]
    assert runs.read(server.folder / "runs" / played["run"]).seq == before
    assert not list((server.folder / "runs").glob("*fork*"))


def test_a_caller_gets_the_operators_ceilings_and_a_resume_cannot_raise_them(server, owner, played):
    again = owner.run(owner.thread(), {"run_id": played["run"]}, context={"max_actions": None, "max_tokens": 10**9})
    assert played["actions"] == again["actions"] == 3 and again["status"] == "budget"
    for sitting in runs.read(server.folder / "runs" / played["run"]).standing.sittings:
        assert [sitting.settings[name] for name in ("max_cost", "max_tokens", "search_seconds")] == [2, 5000, 20]


@pytest.mark.parametrize(
    ("context", "cause"),
    [
        ({"price": "0,0"}, "operator"),
        ({"author": "model", "model": "json:loads"}, "this server offers"),
        ({"author": "codex"}, "TWIN_ALLOW_AGENTS"),
    ],
)
def test_a_caller_cannot_spend_around_them(owner, context, cause):
    assert cause in owner.run(None, GIVEN, context=context)["message"]


def test_nothing_shows_a_cookie_or_a_folder(server, owner, played, command):
    folder = server.folder / "runs" / played["run"]
    assert COOKIE in json.dumps(Journal(folder).secrets())
    shown = [owner.get(played["run"] + page).text for page in PAGES] + [json.dumps(played)]
    shown += [command("export", folder).stdout, owner.run(None, {"game": "no-such-game"})["message"]]
    for text in shown:
        assert text and not [secret for secret in (COOKIE, str(server.folder), str(PRACTICE)) if secret in text]


def test_a_format_1_run_keeps_its_cookies_to_itself_and_still_passes_its_audit(server, owner, tmp_path, command):
    def as_online(entries):
        session = {"version": 1, "card": {"card_id": "card", "cookies": {COOKIE: "crumbs"}}, "guid": "guid"}
        entries[0] |= {"session": session, "owner": "owner"}
        next(entry for entry in entries if entry["kind"] == "answer")["session"] = session

    with tarfile.open(ROOT / "tests/reliability/format_1.tar.xz") as archive:
        archive.extractall(server.folder / "runs", filter="data")
    folder = server.folder / "runs/run"
    forge(folder, as_online, mend=True)
    shown = [owner.get(f"run{page}").raise_for_status().text for page in (*PAGES, "/journal?start=3")]
    assert not [text for text in [*shown, render_run(folder), command("export", folder).stdout] if "crumbs" in text]
    Journal(tmp_path).append(*(Row(*row) for row in owner.get("run/journal").json()["entries"]))
    assert audit(folder, "local").clean and audit(tmp_path, "local").clean
