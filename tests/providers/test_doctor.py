import json

import pytest

from tests.arc_server import KEY, arc_server
from tests.model_server import Call, Fail, Say
from tests.providers import hosts
from twin.evals import doctor
from twin.graph.context import Context

RED = Call("report", {"colour": "Red"})


def verdicts(host, **settings):
    return {finding.subject: finding.verdict for finding in doctor.examine(Context.of(**host.settings() | settings))}


@pytest.fixture
def no_sandbox(monkeypatch):
    monkeypatch.setattr(doctor, "_sandbox", lambda _: ())


def test_a_sound_set_up_passes_within_a_cent(command):
    with hosts.OpenAI([RED]) as host:
        done = command("doctor", "--base-url", host.url, "--json")
    found = {finding["subject"]: finding["verdict"] for finding in json.loads(done.stdout)}
    assert (done.returncode, found.pop("ARC key")) == (0, "skipped")
    assert found == dict.fromkeys(["sandbox", "model", "tool call", "picture", "price", "context"], "ok")
    [request] = host.requests
    assert hosts.pictures_in(request) == 1
    assert (len(json.dumps(request)) / 2 * 2 + request["max_output_tokens"] * 10) / 1e6 <= 0.01


def test_a_failure_is_the_exit_code(command, no_sandbox):
    with hosts.ChatOnly([Fail(401)]) as host:
        done = command("doctor", "--base-url", host.url)
    assert done.returncode == 1 and "key was rejected" in done.stdout


def test_each_shortcoming_is_found(no_sandbox):
    with hosts.TextOnly([Say("Hello.")]) as host:
        host.pages["/v1/models"] = {"data": [{"id": "small.gguf", "meta": {"n_ctx": 4096}}]}
        found = verdicts(host, max_cost=1)
    assert [found[name] for name in ("tool call", "picture", "price", "context")] == [
        *("failed", "warning", "failed", "failed")
    ]
    with hosts.ChatOnly([Call("report", {"colour": "blue"})]) as host:
        found = verdicts(host)
    assert [found[name] for name in ("tool call", "picture", "price", "context")] == ["ok", *["warning"] * 3]


def test_a_model_that_a_cent_cannot_buy_is_not_asked(no_sandbox):
    with hosts.ChatOnly([RED]) as host:
        assert verdicts(host, price="150,600")["model"] == "skipped"
    assert host.requests == []


def test_the_arc_key_is_tried(no_sandbox, monkeypatch, tmp_path):
    with arc_server(cache=tmp_path) as service:
        for name, value in service.env.items():
            monkeypatch.setenv(name, value)
        for key, verdict in (KEY, "ok"), ("a-wrong-key", "failed"):
            monkeypatch.setenv("ARC_API_KEY", key)
            assert list(doctor.examine(Context.of()))[-1].verdict == verdict
