"""Handing in a model, an author, a game and prompts."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

import twin
from tests.conftest import TWINS
from twin import prompts
from twin.errors import BadInputError
from twin.graph import Context, runs

MAZE = (TWINS / "maze.py").read_text()
HERE = "tests.server.test_parts"


def scripted(*calls):
    """A model that makes these calls, one in each reply."""
    replies = [
        AIMessage("I see.", tool_calls=[{"id": f"c{number}", "name": name, "args": args}])
        for number, (name, args) in enumerate(calls or [("edit", {"source": MAZE, "onward": True})])
    ]
    return GenericFakeChatModel(messages=iter(replies), disable_streaming=True)


class Writer:
    def turn(self, bench):
        bench.rewrite(MAZE, "it is a maze")


class Corridor:
    actions = (1,)

    def start(self, level, random):
        return [[0]]

    def step(self, action, random):
        return [[1]], "playing"


class Reader(BaseCallbackHandler):
    def on_chat_model_start(self, serialized, messages, *, tags, **_):
        self.manual, self.tags = messages[0][0].text, tags


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.mark.parametrize("player", ["twin", "direct"])
def test_a_model_object_plays_with_the_callers_callbacks_and_tags(player):
    reader, model = Reader(), scripted() if player == "twin" else scripted(("act", {"action": 1}))
    result = twin.play("maze", player=player, model=model, max_actions=1, config={"callbacks": [reader], "tags": ["x"]})
    assert (result.actions, result.model) == (1, "GenericFakeChatModel") and "x" in reader.tags


def test_an_object_must_be_handed_in_again_and_a_path_need_not():
    run = twin.play("maze", author=Writer(), max_actions=1).run
    entries = runs.read(run).seq
    with pytest.raises(BadInputError, match="hand it in again"):
        twin.resume(run)
    assert runs.read(run).seq == entries
    assert twin.resume(run, author=f"{HERE}:Writer", max_actions=2).author.endswith(f"{HERE}:Writer")
    assert twin.resume(run, max_actions=3).actions == 3


def test_a_model_by_its_path_reaches_a_sweeps_process_under_its_own_name():
    shutil.copytree(Path(__file__).parents[2] / "examples", ".", dirs_exist_ok=True)
    [game] = twin.sweep("maze", model="own_model:Reciter", max_actions=1, out="sweep").games
    assert (game.actions, game.author, game.model) == (1, "model", "reciter")


@pytest.mark.parametrize("name", ["qwen3:latest", "openai:json:loads", "anthropic:claude", "gpt-6.1-sol"])
def test_a_models_name_is_not_taken_for_a_path(name):
    Path("qwen3").mkdir()
    assert Context(model=name).imports == {}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"author": "nobody"}, "must be one of"),
        ({"author": "mine: Author"}, "must be one of"),
        ({"author": "no_such_module:Author"}, "cannot be imported"),
        ({"author": object()}, "no method turn"),
        ({"model": 7}, "no method bind_tools"),
        ({"player": "direct", "author": "builtin"}, "not builtin"),
        ({"prompts": "nowhere"}, "not a folder"),
    ],
)
def test_a_bad_part_names_its_cause_and_leaves_no_run(settings, cause):
    with pytest.raises(BadInputError, match=cause):
        twin.play("maze", out="run", **settings)
    assert not Path("run").exists()


def test_an_author_that_gets_nowhere_is_stopped():
    class Idle:
        def turn(self, bench):
            pass

    result = twin.play("maze", author=Idle(), discovery="off", skins=False)
    assert result.status == "blocked" and "turns" in result.reason


def test_a_game_is_an_object_or_a_path():
    path = twin.play(f"{HERE}:Corridor", player="random", max_actions=1).run
    assert twin.resume(path, max_actions=2).actions == 2
    run = twin.play(Corridor(), player="random", max_actions=1).run
    with pytest.raises(BadInputError, match="hand it in again"):
        twin.resume(run)
    assert twin.resume(run, game=Corridor(), max_actions=2).actions == 2
    assert runs.read(run).opening.manual["buttons"] == [1]


def test_concurrent_runs_keep_their_own_prompts():
    Path("mine").mkdir()
    Path("mine/manual.md").write_text("{{ 6 * 7 }}")

    def play(settings):
        reader = Reader()
        result = twin.play("maze", model=scripted(), max_actions=1, config={"callbacks": [reader]}, **settings)
        return reader.manual, result.prompts

    with ThreadPoolExecutor(3) as pool:
        manuals, hashes = zip(*pool.map(play, [{"prompts": "mine"}, {"manual": "{{ 6 * 7 }}"}, {}]), strict=True)
    assert manuals[:2] == ("42", "{{ 6 * 7 }}") and "twin" in manuals[2]
    assert len(set(hashes)) == 3 and hashes[2] == prompts.fingerprint()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("manaul.md", "", "overrides nothing"),
        ("manual.md", "{% if", "manual.md cannot be used"),
        ("phrases.toml", "no_such_phrase = 'x'", "no_such_phrase"),
    ],
)
def test_a_bad_template_is_refused_at_once(name, text, cause):
    Path(name).write_text(text)
    with pytest.raises(BadInputError, match=cause):
        prompts.wording(Path())


def test_a_table_is_overridden_key_by_key():
    Path("tools.toml").write_text("[edit]\nabout = 'Mine.'")
    own = prompts.table("tools")
    with prompts.using(prompts.wording(Path())):
        assert prompts.table("tools") == own | {"edit": own["edit"] | {"about": "Mine."}}


def test_a_win_that_the_service_counts_otherwise_is_an_error_for_good(monkeypatch):
    class Short(Corridor):
        def step(self, action, random):
            return [[1]], "cleared"

    monkeypatch.setattr("twin.games.local.LocalGame.server_actions", 9, raising=False)  # as an online game sets it
    result = twin.play(Short, player="random")
    assert (result.status, result.levels_completed) == ("error", 1) and "9, not 1" in result.reason
    assert twin.resume(result.run).status == "error"
