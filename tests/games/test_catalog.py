import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.games.plays import play
from twin.errors import BadInputError
from twin.games.baselines import true_baselines
from twin.games.catalog import list_games, open_game
from twin.games.folders import Listing, cache_dir


@pytest.mark.parametrize("name", [None, "maze", "MAZE", " Maze-V1 "])
def test_names_and_full_ids_resolve_in_any_case(name):
    assert open_game(name).info.id == "maze-v1"


def test_practice_games_resolve_with_or_without_a_folder(write_game):
    folder = write_game()
    assert list_games() == ["ferry-v1", "lamps-v1", "maze-v1"]
    assert list_games(folder) == ["odd-1"]
    assert open_game("lamps", games_dir=folder).info == open_game("lamps").info


def test_a_name_means_the_newest_version_and_a_full_id_its_own(write_game):
    write_game(game_id="odd-a", date_downloaded="2026-02-01T00:00:00+00:00")
    folder = write_game(game_id="odd-b", date_downloaded="2026-01-01T00:00:00+00:00")
    assert [open_game(name, games_dir=folder).info.id for name in ("odd", "odd-b")] == ["odd-a", "odd-b"]
    with pytest.raises(BadInputError, match="did you mean odd-a or odd-b"):
        open_game("odd-c", games_dir=folder)


def test_an_unknown_game_suggests_near_names():
    with pytest.raises(BadInputError, match="did you mean lamps"):
        open_game("lamp")
    with pytest.raises(BadInputError, match="the games are ferry, gusts, lamps, maze"):
        open_game("chess")


@pytest.mark.parametrize("name", ["", "odd/1", "../games/odd", "odd-1/..", "*", "a\nb", "x" * 10_000])
def test_a_name_is_never_a_path(name, write_game):
    folder = write_game()
    for games_dir in (folder, None):
        with pytest.raises(BadInputError, match=r"^there is no game [^\n]{,200}$"):
            open_game(name, games_dir=games_dir)


def test_a_missing_or_empty_folder_is_named(tmp_path):
    with pytest.raises(BadInputError, match="does not exist"):
        open_game("maze", games_dir=tmp_path / "none")
    with pytest.raises(BadInputError, match="holds no game"):
        list_games(tmp_path)


@pytest.mark.parametrize("text", ["{", "[]", '{"game_id": "../x"}', '{"game_id": "odd-1", "baseline_actions": "3"}'])
def test_broken_metadata_is_named_and_spoils_no_other_game(text, write_game):
    write_game(game_id="fine-1")
    folder = write_game()
    (folder / "odd/1/metadata.json").write_text(text)
    for attempt in (lambda: open_game("odd", games_dir=folder), lambda: list_games(folder)):
        with pytest.raises(BadInputError, match=r"odd/1/metadata\.json is broken"):
            attempt()
    assert open_game("fine", games_dir=folder).info.id == "fine-1"


def test_game_files_work_with_a_bom_and_crlf(write_game):
    folder = write_game(baseline_actions=[9, 20])
    for path in (folder / "odd/1").iterdir():
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert open_game("odd", games_dir=folder).info.baselines == (9, 20)


@pytest.mark.parametrize(
    ("source", "cause"),
    [("def (", "SyntaxError"), ("import nowhere", "nowhere"), ("x = 1", "called Odd"), (None, r"no odd\.py")],
)
def test_a_game_that_fails_to_load_names_the_cause(source, cause, write_game):
    folder = write_game()
    path = folder / "odd/1/odd.py"
    path.write_text(source) if source else path.unlink()
    with pytest.raises(BadInputError, match=f"odd-1 fails to load: .*{cause}"):
        open_game("odd", games_dir=folder)


def test_a_game_is_downloaded_once_and_then_used_offline(serve, write_game):
    server = serve(write_game("self.mark += pressed", game_id="od12-ab"))
    assert play(open_game("OD12"), [3])[-1].frame[0, 0] == 3
    asked = len(server.requests)
    assert open_game("od12-ab").info.id == "od12-ab"
    assert len(server.requests) == asked
    assert not server.plays
    with pytest.raises(BadInputError, match="did you mean od12"):
        open_game("od13")


def test_a_failed_download_leaves_nothing_and_a_damaged_one_is_replaced(serve, write_game):
    serve(write_game(game_id="od12-ab")).fail(404, path="/api/games/od12-ab/source")
    with pytest.raises(BadInputError, match=r"cannot be downloaded: .*404"):
        open_game("od12")
    assert not (cache_dir() / "games").exists()
    open_game("od12")
    (cache_dir() / "games/od12/ab/metadata.json").write_text("{")
    assert open_game("od12").info.id == "od12-ab"


def test_an_unreachable_service_gives_one_line(server):
    server.http.shutdown()
    server.http.server_close()
    with pytest.raises(BadInputError, match=r"^game 'ab12' .* cannot reach http://127\.0\.0\.1:[^\n]*$"):
        open_game("ab12")
    with pytest.raises(BadInputError, match="cannot reach"):
        open_game("maze", online=True)


@pytest.mark.parametrize(
    ("listed", "kept"),
    [
        ([1, 2, 3, 4, 5, 6], False),
        ([1, 2, 3], False),
        ([15], False),
        ([2, 3, 5, 7], True),  # small and rising, but one for each level, and not the game's actions
        ([3, 3, 4, 4], True),
        ([30, 41], True),
    ],
)
def test_action_ids_and_fillers_are_not_taken_for_baselines(listed, kept, write_game):
    game = open_game("odd", games_dir=write_game(baseline_actions=listed))
    assert game.info.baselines == (tuple(listed) if kept else ())


def test_action_ids_are_no_baselines_even_with_one_for_each_level():
    assert true_baselines((1, 2, 3, 4), levels=4, actions=(1, 2, 3, 4)) == ()
    assert true_baselines((1, 2, 3, 4, 6), levels=5, actions=(6,)) == ()
    assert true_baselines((15,), levels=1, actions=(1, 2, 3, 4)) == (15,)
    assert Listing.of({"game_id": "odd", "baseline_actions": [1, 2, 3, 4]}).info.baselines == ()


def test_folders_with_one_id_and_one_date_are_named(write_game):
    folder = write_game()
    shutil.copytree(folder / "odd/1", folder / "odd/2")
    with pytest.raises(BadInputError, match=r"2 folders under .*odd hold a game odd-1 of the same date: 1, 2"):
        open_game("odd", games_dir=folder)
    assert open_game("odd", games_dir=folder / "odd/2").info.id == "odd-1"


@pytest.mark.parametrize("online", [False, True])
def test_a_game_that_an_anonymous_key_does_not_get_names_the_key(online, server, monkeypatch):
    with pytest.raises(BadInputError, match=r"^there is no game 'ab12'"):
        open_game("ab12", online=online)
    monkeypatch.delenv("ARC_API_KEY")
    with pytest.raises(BadInputError, match="set ARC_API_KEY"):
        open_game("ab12", online=online)


def test_env_files_and_toolkit_settings_change_nothing(tmp_path):
    for name in (".env", ".env.example"):
        (tmp_path / name).write_text("LEAKED=yes\n")
    script = """
import os, sys
from twin.games.catalog import open_game
assert not {"arcengine", "httpx"} & set(sys.modules)
from twin.games.scoring import score
from tests.games.plays import play, solution
log = play(open_game("maze"), [*solution("maze")[:5], 0])
print(log[-1].level, score([4], [8], 1), os.environ.get("LEAKED"), "arc_agi" in sys.modules)
"""
    root = str(Path(__file__).parents[2])
    env = os.environ | {"OPERATION_MODE": "competition", "ONLY_RESET_LEVELS": "true", "PYTHONPATH": root}
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("0 25.0 None False\n", "")
