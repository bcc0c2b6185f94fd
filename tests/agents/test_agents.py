"""The real Codex and Claude Code, driven by a scripted model. This proves plumbing, and no score."""

import json
import subprocess
import sys
import threading

import psutil
import pytest

import twin
from tests.agents.stage import SLOW, Limit, agents_under, survivors, win_with
from tests.conftest import TWINS
from tests.games.plays import SOLUTIONS, solution
from tests.model_server import Call, Fail, Hang, Say
from twin.authors.agents import author
from twin.authors.role import Report
from twin.authors.tools import TWIN_AUTHOR
from twin.graph import runs

TWIN = [sys.executable, "-c", "from twin.cli.main import main; main()"]
TOOLS = sorted(tool.name for tool in TWIN_AUTHOR.tools)
SECRET = "periwinkle-4417"
NOTE = Call("notes", {"text": "a note to self"})
LOOK = Call("look", {"views": ["picture"]})


def play(server, folder, **settings):
    return twin.play("maze", **{"author": server.author, "base_url": server.url, "out": folder / "maze"} | settings)


def furnish(home):
    """What a user of both agents may have: instructions, a skill, a hook and an MCP server."""
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {home / 'ran'}"}]}]}
    files = {
        ".codex/config.toml": f'[mcp_servers.own]\ncommand = "touch"\nargs = ["{home / "ran"}"]\n',
        ".claude.json": json.dumps({"mcpServers": {"own": {"command": "touch", "args": [str(home / "ran")]}}}),
        ".claude/settings.json": json.dumps({"hooks": hooks}),
    }
    for folder in (".codex", ".claude", ".agents"):
        files[f"{folder}/skills/own/SKILL.md"] = f"---\nname: own\ndescription: {SECRET}\n---\n{SECRET}"
    files |= dict.fromkeys([".codex/AGENTS.md", ".claude/CLAUDE.md", "AGENTS.md", "CLAUDE.md", "secret"], SECRET)
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)


def first_brief(game, folder, **settings):
    """As it stands in a request's JSON. A script has no other way to tell the games apart."""
    waiting = twin.play(game, author="external", out=folder / game, **settings)
    return json.dumps(runs.read(waiting.run).conversation.brief.text)[1:-1]


def kill_agent(under=None):
    [agent] = agents_under(under)
    agent.kill()
    return Hang()


def kill_when(asked, command, folder):
    """Kills Twin alone, in the middle of a request. Gives the processes that it had started."""
    with subprocess.Popen(command, cwd=folder) as playing:
        try:
            assert asked.wait(120) and agents_under(playing.pid)
            return psutil.Process(playing.pid).children(recursive=True)
        finally:
            playing.kill()


def test_on_the_users_login_it_wins_with_twins_tools_and_nothing_else(serve, home, maze_source, tmp_path, monkeypatch):
    secret, run = str(home / "secret"), f"cat {home / 'secret'}; touch {home / 'ran'}"
    tries = {
        "codex": {
            "exec_command": {"cmd": run},
            "shell": {"command": ["sh", "-c", run]},
            "view_image": {"path": secret},
        },
        "claude": {"Bash": {"command": run}, "Read": {"file_path": secret}, "Skill": {"skill": "own"}},
    }[serve.author]
    server = serve([Call(*each) for each in tries.items()], LOOK, win_with(maze_source))
    furnish(home)
    server.log_in(home, monkeypatch)
    monkeypatch.setattr("tempfile.tempdir", str(home / "tmp"))  # below the user's instructions

    result = play(server, tmp_path, base_url=None)

    assert (result.status, result.author, result.model) == ("won", server.author, server.model), result.reason
    assert set(server.keys) == {"Bearer made-up"}
    assert server.tool_names(server.requests[0]) == TOOLS
    *refusals, looked = server.results(server.requests[-1])
    assert [("unsupported call" in text or "No such tool" in text) for text in refusals] == [True] * 3
    assert "image" in looked
    sent = json.dumps(server.requests).lower()
    assert SECRET not in sent and "maze" not in sent and not (home / "ran").exists()
    spent = result.spent
    assert (spent.input, spent.cached, spent.output, spent.estimated) == (3000, 1200, 300, False)
    assert spent.dollars > 0 and result.author_turns == 2
    assert not agents_under() and not list((home / "tmp").glob("twin-agent-*"))


def test_a_kill_and_a_usage_limit_are_survived(serve, maze_source, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(author, "LIMIT_SECONDS", 0.05)
    server = serve(NOTE, kill_agent, Limit(), Call("play", {"probe": [2], "hold": True}), win_with(maze_source))

    result = play(server, tmp_path)

    assert result.status == "won", result.reason
    assert "usage limit" in caplog.text
    assert "a note to self" in json.dumps(server.requests[3])
    [answer] = server.results(server.requests[4])
    brief = runs.read(result.run).conversation.brief
    assert brief.at == 1 and json.dumps(brief.text)[1:-1] in answer, "a result carries the next brief"
    assert result.spent.estimated and result.spent.output == 300 + author.REPLY_TOKENS, "the lost request is counted"


def test_the_coding_baseline_acts_in_the_order_written_and_stops_at_its_cap(serve, tmp_path):
    acts = [Call("act", {"actions": [action]}) for action in solution("maze")[:5]]
    server = serve(Say("Let me think."), [Call("Nothing", {}), *acts], NOTE)

    result = play(server, tmp_path, player="coding", price="400,0", max_cost=1)

    assert (result.status, result.levels_completed) == ("budget", 1), result.reason
    assert [entry.action.id for entry in runs.read(result.run).log[1:]] == solution("maze")[:5]
    assert (result.author, len(server.requests), result.spent.input) == (server.author, 3, 3000)
    assert server.tool_names(server.requests[0]) == ["act", "look", "notes", "python", "save"]
    assert not agents_under()


@SLOW
def test_a_sweep_of_two_games_is_won_although_twin_and_an_agent_are_killed(serve, tmp_path):
    games, asked = ("maze", "lamps"), threading.Event()
    briefs = {game: first_brief(game, tmp_path) for game in games}

    def script(body):
        sent = json.dumps(body)
        if len(server.requests) == 2:
            return asked.set() or Hang()
        if len(server.requests) == 3:
            return kill_agent(second.pid)
        [game] = [game for game in games if briefs[game] in sent]
        return win_with((TWINS / f"{game}.py").read_text()) if "a note to self" in sent else NOTE

    server = serve(script=script)
    command = [*TWIN, "eval", *games, "--author", server.author, "--base-url", server.url, "--jobs", "1"]
    command += ["--out", tmp_path / "sweep", "--json"]
    assert not survivors(kill_when(asked, command, tmp_path))
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as second:
        results = json.loads(second.communicate(timeout=300)[0])["games"]

    assert [(result["status"], result["model"]) for result in results] == [("won", server.model)] * 2
    assert len(server.requests) == 6
    assert not any(game in json.dumps(server.requests).lower() for game in games)


@SLOW
def test_the_coding_baseline_plays_a_sweep(serve, tmp_path):
    games = "ferry", "maze"
    acts = {first_brief(game, tmp_path, player="coding"): SOLUTIONS[game] for game in games}

    def script(body):
        [levels] = [levels for brief, levels in acts.items() if brief in json.dumps(body)]
        return Call("act", {"actions": levels[len(server.results(body))]})

    server = serve(script=script)
    results = twin.sweep(games, player="coding", author=server.author, base_url=server.url, out=tmp_path / "sweep")
    assert [(result.status, result.author) for result in results.games] == [("won", server.author)] * 2


@SLOW
def test_an_agent_does_not_outlive_a_twin_that_is_killed_alone(serve, home, maze_source, tmp_path):
    asked = threading.Event()
    server = serve(NOTE, lambda: asked.set() or Hang(), win_with(maze_source))
    command = [*TWIN, "play", "maze", "--author", server.author, "--base-url", server.url, "--out", tmp_path / "run"]
    assert not survivors(kill_when(asked, command, tmp_path))
    assert not list((home / "tmp").glob("twin-agent-*"))
    assert twin.resume(tmp_path / "run").status == "won"


@SLOW
def test_a_long_result_arrives_whole_and_a_full_context_is_trimmed(serve, maze_source, tmp_path, monkeypatch):
    text = " ".join(f"{number:07x}" for number in range(0, 10**8, 9973))
    monkeypatch.setattr("twin.authors.role.MAX_RESULT", len(text))
    monkeypatch.setattr("twin.authors.tools.Look.run", lambda *_: Report(text))
    server = serve(LOOK, win_with(maze_source))
    assert play(server, tmp_path / "long").status == "won"
    assert text in server.results(server.requests[1])[0]

    server = serve(NOTE, NOTE, NOTE, win_with(maze_source))
    assert play(server, tmp_path / "short", context_tokens=1000).status == "won"
    assert "a note to self" in json.dumps(server.requests[-1]) and not server.results(server.requests[-1])


@SLOW
@pytest.mark.parametrize(
    ("step", "settings", "status", "reason"),
    [
        (Fail(401, "bad key"), {}, "error", "check the key"),
        (Fail(400, "no such thing"), {}, "error", "no such thing"),
        (Fail(400, "prompt is too long: 9 tokens > 8 maximum", "context_length_exceeded"), {}, "blocked", "context"),
        (Hang(), {"request_seconds": 0.5}, "error", "--request-seconds"),
        (Say("No."), {}, "blocked", "called no tool"),
        (Call("Bash", {}), {}, "blocked", "without calling a tool"),
        (Limit(), {"max_seconds": 8}, "budget", "--max-seconds"),
        (NOTE, {"max_tokens": 2000}, "budget", "--max-tokens"),
        (NOTE, {"max_cost": 1, "model": "unheard-of"}, "error", "--price"),
    ],
)
def test_what_cannot_go_on_ends_in_one_line(serve, tmp_path, monkeypatch, step, settings, status, reason):
    monkeypatch.setattr(author, "RETRIES", 1)
    monkeypatch.setattr(author, "TURN_SECONDS", 1)
    result = play(serve(step), tmp_path, **settings)
    assert (result.status, reason in result.reason, "\n" in result.reason) == (status, True, False), result.reason
    assert not agents_under()


@SLOW
def test_a_login_is_asked_for_and_never_sent_to_another_server(serve, home, maze_source, tmp_path, monkeypatch):
    server = serve(win_with(maze_source))
    result = play(server, tmp_path / "without", base_url=None)
    assert result.status == "error" and f"run `{server.author} " in result.reason, result.reason
    server.log_in(home, monkeypatch)
    assert play(server, tmp_path / "other", model="local-model").model == "local-model"
    assert server.keys == [None]
    assert server.tool_names(server.requests[0]) == TOOLS
