"""The model author through the real client. The replies are scripted, so this proves plumbing and no score."""

import json
import sys
from itertools import pairwise

import pytest
from langchain.chat_models.base import _get_chat_model_creator

import twin
from tests.external import current_brief, use_tool
from tests.model_server import Call, Fail, ModelServer, Say
from twin import prompts
from twin.authors.tools import TWIN_AUTHOR
from twin.graph import runs

BOTH_APIS = pytest.mark.parametrize("api", ["responses", "chat"])
LOOK = Call("look", {"views": ["picture", "objects"]})


def winning_script(source):
    return [Call("play", {"probe": [4]}), LOOK, Call("edit", {"source": source}), Call("play", {})]


def play(server, out, **settings):
    return twin.play(author="model", base_url=server.url, out=out, **settings)


def turns_of(request):
    return request.get("input") or request["messages"]


@BOTH_APIS
def test_a_practice_game_is_won_and_each_request_extends_the_last(api, maze_source, tmp_path):
    with ModelServer(winning_script(maze_source)) as server:
        result = play(server, tmp_path, api=api)
    assert (result.status, result.author, result.author_turns) == ("won", "model", len(server.requests))
    assert len(server.requests) >= 3
    for earlier, later in pairwise(server.requests):
        assert turns_of(later)[: len(turns_of(earlier))] == turns_of(earlier) != turns_of(later)
        assert {**earlier, "input": 0, "messages": 0} == {**later, "input": 0, "messages": 0}
    assert "maze" not in json.dumps(server.requests[0]).lower()


def test_reasoning_is_kept_across_tool_calls(maze_source, tmp_path):
    with ModelServer(winning_script(maze_source)) as server:
        play(server, tmp_path)
    request = server.requests[2]
    assert [item["encrypted_content"] for item in request["input"] if item.get("type") == "reasoning"] == [
        "sealed-1",
        "sealed-2",
    ]
    assert (request["store"], request["model"], request["reasoning"]["effort"]) == (False, "gpt-6.1-sol", "high")


def test_model_and_external_are_given_the_same_words(maze_source, tmp_path):
    script = winning_script(maze_source)
    with ModelServer(script) as server:
        play(server, tmp_path / "model", api="chat")
    request = server.requests[2]
    parts = [message["content"] for message in request["messages"] if message["role"] in ("user", "tool")]
    texts = [part if isinstance(part, str) else part[0]["text"] for part in parts]
    texts.remove(prompts.phrase("picture_follows"))

    twin.play(author="external", out=tmp_path / "external")
    news = [current_brief(tmp_path / "external")]
    news += [use_tool(tmp_path / "external", call.name, call.args) for call in script[:2]]

    assert "\n\n".join(texts) == "\n\n".join(report.text for report in news)
    sent = [p["image_url"]["url"].split(",")[1] for part in parts if isinstance(part, list) for p in part[1:]]
    assert sent == [picture for report in news for picture in report.pictures] != []
    assert request["messages"][0]["content"] == prompts.render("manual", game=None, facts=True, skins=True)
    assert [tool["function"] for tool in request["tools"]] == TWIN_AUTHOR.specifications()


@BOTH_APIS
def test_spending_is_counted_by_wall_and_level_and_a_cap_stops_the_run_resumably(api, maze_source, tmp_path):
    with ModelServer(winning_script(maze_source)) as server:
        stopped = play(server, tmp_path, api=api, max_cost=0.004)
        assert (stopped.status, len(server.requests)) == ("budget", 2)
        spent = stopped.spent
        assert (spent.input, spent.cached, spent.output, spent.reasoning) == (2000, 800, 200, 120)
        assert spent.dollars == pytest.approx((1200 * 2 + 800 * 0.1 + 200 * 10) / 1e6)
        assert [(row.wall, row.level) for row in stopped.spent_by_wall] == [("GoalWall", 0), ("DynamicsWall", 0)]
        assert twin.resume(tmp_path, max_cost=1).status == "won"


def test_an_unpriced_model_has_a_token_cap(tmp_path):
    with ModelServer([LOOK], output_tokens=6_000_000) as server:
        result = play(server, tmp_path, model="unheard-of")
    assert (result.status, len(server.requests), result.spent.dollars) == ("budget", 2, None)
    assert "tokens" in result.reason


@BOTH_APIS
def test_bad_replies_are_answered_and_play_goes_on(api, maze_source, tmp_path):
    bad = [Say("No.", refusal=True), Say(cut_off=True), Call("edit", '{"source": "def'), Call("cheat", {})]
    with ModelServer([*bad, Call("look", {"views": 3}), *winning_script(maze_source)]) as server:
        assert play(server, tmp_path, api=api).status == "won"
    told = [json.dumps(turns_of(request)[-1]) for request in server.requests[1:6]]
    for text, expected in zip(told, ["tool call", "cut off", "not a JSON object", "no tool", "views"], strict=True):
        assert expected in text


def test_a_model_that_calls_no_tool_blocks_the_run(tmp_path):
    with ModelServer([Say("The weather is nice.")]) as server:
        result = play(server, tmp_path)
    assert (result.status, result.actions, len(server.requests)) == ("blocked", 0, 4)


def test_a_stuck_model_gets_a_brief_and_more_effort_and_is_then_stopped(tmp_path):
    script = [Call("play", {"probe": [4]}), Call("notes", {"text": "walls block"}), Call("look", {"views": ["log"]})]
    with ModelServer(script) as server:
        result = play(server, tmp_path)
    assert (result.status, result.actions, len(server.requests)) == ("blocked", 1, 31)
    before, stuck = server.requests[10:12]
    assert (before["reasoning"]["effort"], stuck["reasoning"]["effort"]) == ("high", "xhigh")
    assert stuck["input"][: len(before["input"])] == before["input"]
    assert "# Stuck" in json.dumps(stuck) and "walls block" in json.dumps(stuck)


def test_a_full_context_loses_its_older_half_and_keeps_reasoning_and_every_unread_result(maze_source, tmp_path):
    sums = [Call("python", {"code": f"print(1000 + {number}, 'x' * 3000)"}) for number in range(12)]
    script = [[Call("notes", {"text": "blue moves"}), Call("edit", {"source": maze_source, "hold": True})], *sums]

    def step(_request):
        server.tokens = 130_000 if len(server.requests) == 9 else 1000, 0, 100, 60
        return [*script, Call("play", {"onward": True})][len(server.requests) - 1]

    with ModelServer(step) as server:
        assert play(server, tmp_path).status == "won"
    for number, request in enumerate(server.requests[2:]):
        assert f"{1000 + number} xxx" in json.dumps(request["input"][-2:])
    trimmed = json.dumps(server.requests[9]["input"])
    assert "1000 xxx" not in trimmed and "sealed-8" in trimmed and "blue moves" in trimmed and "def parse" in trimmed
    extends = [
        later["input"][: len(earlier["input"])] == earlier["input"] for earlier, later in pairwise(server.requests)
    ]
    assert extends.count(False) == 1


def test_context_overflow_trims_and_stops_when_nothing_can_go(maze_source, tmp_path):
    overflow = Fail(400, "too long", code="context_length_exceeded")
    with ModelServer([LOOK, overflow, *winning_script(maze_source)]) as server:
        assert play(server, tmp_path / "once").status == "won"
    assert "First sight" in json.dumps(server.requests[1]) and "First sight" not in json.dumps(server.requests[2])
    with ModelServer([overflow]) as server:
        result = play(server, tmp_path / "always")
    assert (result.status, len(server.requests)) == ("blocked", 1)


def test_a_request_is_in_the_journal_before_it_is_sent_and_stays_counted_if_it_is_lost(tmp_path):
    counted = []

    def step(_request):
        counted.append(runs.read(tmp_path).conversation.spent["output"])
        return [Fail(429), LOOK, Fail(504)][min(len(counted), 3) - 1]

    with ModelServer(step) as server:
        result = play(server, tmp_path, max_cost=0.7)
    assert counted == [48_000, 48_000, 48_100, 96_100]
    assert (result.status, result.spent.output, result.spent.estimated) == ("budget", 96_100, True)
    assert 0.96 < result.spent.dollars < 1.2


@pytest.mark.parametrize("status", [401, 400])
def test_a_rejected_request_gives_one_line_and_the_key_is_nowhere(status, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret-key")
    with ModelServer([Fail(status, "Incorrect key:\nsk-very-secret-key")]) as server:
        result = play(server, tmp_path)
    assert server.keys == ["Bearer sk-very-secret-key"]
    assert result.status == "error" and "\n" not in result.reason and str(status) in result.reason
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"very-secret" in path.read_bytes()]


def test_without_vision_no_picture_is_sent(maze_source, tmp_path):
    with ModelServer(winning_script(maze_source)) as server:
        assert play(server, tmp_path, vision=False).status == "won"
    assert "data:image" not in json.dumps(server.requests)
    assert not any(getattr(message, "pictures", ()) for message in runs.read(tmp_path).conversation.messages)


def test_a_provider_that_is_not_installed_names_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "langchain_anthropic", None)
    _get_chat_model_creator.cache_clear()
    with ModelServer([LOOK]) as server:
        result = play(server, tmp_path, model="anthropic:claude-sonnet-4-5")
    assert result.status == "error" and "`anthropic` extra" in result.reason
