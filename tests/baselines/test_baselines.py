"""The baselines through the real client. The replies are scripted, so this proves plumbing and no score."""

import json

import pytest

import twin
from tests.conftest import TWINS
from tests.model_server import Call, Fail, ModelServer, Say
from twin.errors import BadInputError
from twin.evals.audit import audit
from twin.evals.metrics import measure
from twin.games.local import LocalGame
from twin.graph import graph, runs
from twin.graph.context import Context

FIRST_LEVEL = [4, 4, 4, 2, 2]
BOTH_APIS = pytest.mark.parametrize("api", ["responses", "chat"])


def play(player, script, out, **settings):
    with ModelServer(script) as server:
        result = twin.play("maze", player=player, base_url=server.url, out=out, **{"api": "chat", **settings})
    return result, server.requests


def actions_of(result):
    return [entry.action.id for entry in runs.read(result.run).log[1:]]


def tool_names(request):
    return [tool.get("function", tool)["name"] for tool in request["tools"]]


def results_in(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


@BOTH_APIS
def test_direct_play_takes_one_action_a_turn_and_is_scored_and_billed_as_twin_is(api, tmp_path):
    script = [Call("act", {"action": action}) for action in FIRST_LEVEL]
    result, requests = play("direct", script, tmp_path / "direct", api=api, max_actions=5)
    with_twin = twin.play("maze", twin=TWINS / "maze.py", max_actions=5, out=tmp_path / "twin")
    assert (result.status, result.levels_completed, result.score) == ("budget", 1, with_twin.score)
    assert (result.player, result.author, result.model, result.predicted_exactly) == ("direct", "", "gpt-6.1-sol", None)
    assert (len(requests), result.spent.input, result.spent.output) == (5, 5000, 500)
    assert tool_names(requests[0]) == ["act", "notes"]
    sent = json.dumps(requests[-1]).lower()
    assert "#4 2 ->" in sent
    assert sent.count("data:image/png") == 5
    assert "maze" not in sent
    assert "twin" not in sent


def test_the_coding_agent_runs_its_saved_code_on_the_log_and_a_batch_stops_at_a_win(tmp_path):
    script = [
        Call("save", {"source": "def blue(n):\n    return int((log[n].frame == 9).sum())"}),
        Call("act", {"actions": [*FIRST_LEVEL, 1, 1]}),
        Call("python", {"code": "print(len(log), blue(0))"}),
        Call("look", {"views": ["objects"]}),
        Call("act", {"actions": [2]}),
    ]
    result, requests = play("coding", script, tmp_path, max_actions=6)
    assert actions_of(result) == [*FIRST_LEVEL, 2]
    assert tool_names(requests[0]) == ["act", "look", "python", "save", "notes"]
    assert results_in(requests[-1])[2] == "6 14\n"
    assert "twin" not in json.dumps(requests[-1]).lower()
    assert audit(tmp_path).clean
    measured = measure(tmp_path)
    assert [name for name, share in measured.figures if share.of] == ["against_humans", "fewer_than_humans", "labels"]
    assert not measured.hypotheses


def test_calls_that_cannot_be_used_are_refused_and_cost_no_action(tmp_path):
    refused = [
        Call("act", {"actions": [0]}),
        Call("act", {"actions": [5]}),
        Call("act", {"actions": [[6, 99, 0]]}),
        Call("act", "{not json"),
        Call("edit", {"source": ""}),
        Call("look", {"views": ["twin"]}),
    ]
    twice = [Call("act", {"actions": [4, 5, 4]}), Call("act", {"actions": [1]})]
    result, requests = play("coding", [refused, twice, Call("act", {"actions": [2]})], tmp_path, max_actions=2)
    assert [text.startswith("Nothing changed") for text in results_in(requests[-1])] == [*[True] * 6, False, True]
    assert "Not played: 5 4" in json.dumps(requests[-1])
    assert actions_of(result) == [4, 2]


def test_a_lost_attempt_ends_the_batch_and_is_followed_by_reset(tmp_path):
    script = [Call("act", {"actions": [1] * 70}), Call("act", {"actions": [4]})]
    result, _ = play("coding", script, tmp_path, max_level_actions=66)
    assert actions_of(result) == [*[1] * 64, 0, 4]


@pytest.mark.parametrize(
    ("script", "settings", "status", "reason"),
    [
        ([Call("act", {"action": 1})], {"max_tokens": 2000}, "budget", "--max-tokens"),
        ([Call("act", {"action": 1})], {"max_cost": 0.001, "model": "gpt-4o"}, "budget", "--max-cost"),
        ([Say("Hmm.")], {}, "blocked", "called no tool"),
        ([Fail(401)], {}, "error", "key was rejected"),
    ],
)
def test_budgets_and_failures_are_twins(script, settings, status, reason, tmp_path):
    result, requests = play("direct", script, tmp_path, **settings)
    assert result.status == status
    assert reason in result.reason
    assert len(requests) <= 4


def test_a_trimmed_context_has_the_notes_and_saved_code_even_after_a_resume(tmp_path):
    first = [Call("save", {"source": "KEPT = 1"}), Call("save", {"source": 7}), Call("notes", {"text": "4 is right"})]
    with ModelServer([[*first, Call("act", {"actions": [4]})], Call("act", {"actions": [4]})], 200_000) as server:
        twin.play("maze", player="coding", base_url=server.url, api="chat", out=tmp_path, max_actions=1)
        twin.resume(tmp_path, max_actions=2)
    recap = server.requests[1]["messages"][1]["content"]
    assert "KEPT = 1" in recap and "4 is right" in recap


def test_a_crash_in_a_batch_repeats_no_action_and_no_request(tmp_path, monkeypatch):
    act = LocalGame.act

    def crash_on_the_third(game, action, log):
        if len(log) == 3:
            raise KeyboardInterrupt
        return act(game, action, log)

    with ModelServer([Call("act", {"actions": FIRST_LEVEL})]) as server:
        with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
            patched.setattr(LocalGame, "act", crash_on_the_third)
            twin.play("maze", player="coding", base_url=server.url, out=tmp_path, max_actions=5)
        result = twin.resume(tmp_path)
    assert (actions_of(result), len(server.requests)) == (FIRST_LEVEL, 1)


def test_the_random_player_follows_its_seed_across_a_resume(tmp_path):
    whole = twin.play("lamps", player="random", out=tmp_path / "whole", max_actions=20)
    twin.play("lamps", player="random", out=tmp_path / "halves", max_actions=9)
    halves = twin.resume(tmp_path / "halves", max_actions=20)
    other = twin.play("lamps", player="random", out=tmp_path / "other", max_actions=20, seed=1)
    clicks = [[entry.action for entry in runs.read(result.run).log] for result in (whole, halves, other)]
    assert clicks[0] == clicks[1] != clicks[2]
    assert (whole.model, whole.spent.input, len(set(clicks[0]))) == (None, 0, 21)


def test_a_sweep_plays_a_baseline_under_the_level_limit(tmp_path):
    sweep = twin.sweep(["maze"], player="random", max_level_actions=4, out=tmp_path, progress="nothing")
    assert [(game.player, game.actions, game.status) for game in sweep.games] == [("random", 4, "budget")]


def test_a_baseline_and_twin_are_never_mixed(tmp_path):
    with pytest.raises(BadInputError, match="a baseline has no twin"):
        twin.play(player="random", twin=TWINS / "maze.py", out=tmp_path)
    twin.play(player="random", max_actions=1, out=tmp_path)
    assert twin.resume(tmp_path, player="twin", max_actions=2).player == "random"
    with pytest.raises(BadInputError, match="outside the graph"):
        graph.invoke({"run_id": tmp_path.name}, context=Context(out=tmp_path))


def test_the_unchecked_baseline_can_validate_and_plan_and_can_act_on_a_wrong_twin(tmp_path, maze_source):
    script = [
        Call("act", {"actions": [4, 4]}),
        Call("validate", {}),
        Call("act", {"actions": [4]}),
        Call("edit", {"source": maze_source}),
        Call("plan", {}),
        Call("act", {"actions": [2, 2]}),
    ]
    result, requests = play("unchecked", script, tmp_path, max_actions=5)
    _, dirty, _, clean, plan = results_in(requests[-1])
    assert "2 frames are wrong" in dirty and "is clean" in clean and "Plan, 2 actions: 2 2" in plan
    assert result.levels_completed == 1 and audit(tmp_path).clean
