import os
import subprocess
import sys
import time

import psutil
import pytest

from tests.games.plays import play
from twin.errors import StopRunError
from twin.frames import Action
from twin.games import process
from twin.games.catalog import open_game

STALL = "if pressed == 5: 10 ** 10 ** 10"  # never lets another thread run


def note_pid(path):
    return f"if pressed: open({str(path)!r}, 'w').write(str(os.getpid()))\n"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_game_sees_no_key_even_in_a_dotenv_file(write_game, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "secret")
    process._idle.clear()
    step = "import dotenv; dotenv.load_dotenv('.env')\nself.mark = 1 + list(os.environ.values()).count('secret')"
    folder = write_game(step)
    (folder / ".env").write_text("OTHER_API_KEY=secret\n")
    assert play(open_game("odd", games_dir=folder))[0].frame[0, 0] == 1


def test_a_step_that_stalls_stops_that_game_alone_and_names_the_limit(write_game, tmp_path):
    other = open_game("maze")
    game = open_game("odd", games_dir=write_game(note_pid(tmp_path / "pid") + STALL), step_seconds=1.5)
    log = play(game, [1])
    with pytest.raises(StopRunError, match=r"action 2 \(5\): .* step_seconds, which is 1.5 s") as stop:
        game.act(Action(5), log)
    assert stop.value.status == "blocked"
    wait_until(lambda: is_gone(int((tmp_path / "pid").read_text())))
    assert len(play(other, [2])) == 2


def test_a_game_that_ends_its_process_blocks_the_run(write_game):
    with pytest.raises(StopRunError, match=r"action 1 \(1\): its process ended"):
        play(open_game("odd", games_dir=write_game("if pressed: os._exit(3)")), [1])


def test_a_stalled_game_dies_with_its_host(write_game, tmp_path):
    noted = tmp_path / "pid"
    script = """
import sys
from twin.frames import Action
from twin.games.catalog import open_game
game = open_game("odd", games_dir=sys.argv[1])
game.act(Action(5), [game.open()[0]])
"""
    with subprocess.Popen([sys.executable, "-c", script, write_game(note_pid(noted) + STALL)]) as host:
        try:
            wait_until(lambda: noted.exists() and noted.read_text())
        finally:
            host.kill()
    assert int(noted.read_text()) != host.pid
    wait_until(lambda: is_gone(int(noted.read_text())))


def test_a_game_loads_as_from_its_collections_root_and_leaves_nothing_to_the_next(write_game, tmp_path):
    step = "import shared\nshared.count += 1\nself.mark = shared.count + int(open('data').read())"
    folder = write_game(step).rename(tmp_path / "environment_files")
    (tmp_path / "shared.py").write_text("count = 0")
    (tmp_path / "data").write_text("3")
    for games_dir in (folder, folder / "odd/1"):
        game = open_game("odd", games_dir=games_dir)
        assert [entry.frame[0, 0] for entry in play(game, [1])] == [4, 5]
        game.close(finished=True)


def test_what_a_game_prints_or_reads_does_not_touch_the_host(write_game, capfd):
    step = "print('a', flush=True)\nos.write(1, b'b')\nos.write(2, b'c')\nself.mark = 7 + len(sys.stdin.read())"
    assert play(open_game("odd", games_dir=write_game(step)), [1])[-1].frame[0, 0] == 7
    assert capfd.readouterr() == ("", "")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="a process is reused only where it can fork")
def test_the_next_game_reuses_a_warm_process(monkeypatch):
    open_game("maze").close(finished=True)
    monkeypatch.delattr(subprocess, "Popen")
    for name in ("lamps", "gusts", "maze"):
        assert play(open_game(name))[0].phase == "playing"


def test_a_game_plays_where_there_is_no_fork_or_timer(tmp_path, monkeypatch):
    expected = play(open_game("gusts"), [4, 4])
    (tmp_path / "sitecustomize.py").write_text("import os, signal\ndel os.fork, os.killpg, signal.setitimer")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(process, "_idle", [])
    monkeypatch.delattr(os, "fork", raising=False)
    monkeypatch.delattr(os, "killpg", raising=False)
    before = set(psutil.Process().children(recursive=True))
    game = open_game("gusts")
    assert play(game, [4, 4]) == expected
    started = set(psutil.Process().children(recursive=True)) - before
    game.close(finished=True)
    assert started
    wait_until(lambda: all(is_gone(child.pid) for child in started))
