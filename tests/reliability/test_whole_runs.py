"""Whole runs that meet odd games, failing services and bad input."""

from contextlib import suppress

import pytest
from typer.testing import CliRunner

import twin
from tests.conftest import TWINS
from tests.external import use_tool
from tests.games.plays import actions_of, solution
from tests.sandbox.conftest import serving_e2b
from twin.cli.main import app
from twin.errors import BadInputError
from twin.evals.audit import audit
from twin.frames import Action
from twin.graph import runs
from twin.journal import playthrough
from twin.journal.old_frames import OldTransition
from twin.version import MAX_SOURCE_BYTES

MAZE = {"game": "maze", "twin": TWINS / "maze.py", "author": "external"}
ODD_GAMES = {
    "a RESET that keeps the mark": ("self.mark += 1\nif self.mark % 3 == 0: self.lose()", "budget", "limit"),
    "undo": ("self._available_actions = [1, 7]\nself.mark += -1 if pressed == 7 else 1", "budget", "limit"),
    "two levels at once": ("if pressed: self.next_level(); self._score += 1", "won", ""),
    "raises": ("self.mark += 1\nassert self.mark < 5", "blocked", "the game's own code failed on action"),
    "random": ("self.mark = random.SystemRandom().getrandbits(32)", "budget", "limit"),
    "no frames": (
        "self.mark += 1\nact = self.perform_action\n"
        "self.perform_action = lambda *a, **k: (answer := act(*a, **k), answer.frame.clear())[0]",
        "budget",
        "limit",
    ),
}


@pytest.mark.parametrize("oddity", ODD_GAMES)
def test_an_odd_game_ends_cleanly_and_passes_its_audit(write_game, tmp_path, oddity):
    step, status, reason = ODD_GAMES[oddity]
    result = twin.play("odd", games_dir=write_game(step), out=tmp_path / "run", max_actions=12, search_seconds=0.2)
    assert result.status == status and reason in result.reason
    assert audit(result.run).findings == []


def test_a_game_is_won_through_the_e2b_sdk_though_its_machine_dies_on_the_way(tmp_path):
    def lose_the_machine(event):
        if (event["node"], event["actions"]) == ("ExecuteChecked", 3):
            e2b.kill_machines()

    with serving_e2b() as e2b:
        result = twin.play(**MAZE, out=tmp_path, on_progress=lose_the_machine)
        assert (result.status, result.sandbox, result.predicted_exactly, result.author_turns) == ("won", "e2b", 1, 0)
        assert (result.actions, len(e2b.machines), e2b.running()) == (len(solution("maze")), 2, [])
    assert not any(e2b.key.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert audit(tmp_path).findings == []


def test_an_online_run_rides_out_faults_and_resumes_after_one_that_it_cannot(serve, tmp_path):
    server = serve()
    for skip, fault in enumerate([429, 500, "drop", 503, 504]):
        server.fail(fault, skip=2 + skip)
    stopped = twin.play(**MAZE, out=tmp_path / "run", online=True)
    assert stopped.status == "error" and stopped.reason.startswith(f"the fate of action {stopped.actions + 1} ")
    assert twin.resume(stopped.run).status == "won"
    assert server.actions() == actions_of(runs.read(stopped.run).log)
    assert len(server.closed) == 1 and audit(stopped.run).findings == []


@pytest.mark.parametrize("probe", [[[6, 64, 0]], [[6, -1, 0]], [[6, 1.5, 0]], [[6, 3]], [1], [0], [8]])
def test_an_action_that_the_game_cannot_take_is_never_sent(tmp_path, probe):
    twin.play("lamps", out=tmp_path, author="external")
    with suppress(BadInputError):
        use_tool(tmp_path, "play", {"probe": probe})
    assert len(runs.read(tmp_path).log) == 1
    use_tool(tmp_path, "play", {"probe": [[6, 12, 31]]})
    assert actions_of(runs.read(tmp_path).log) == [Action(6, x=12, y=31)]


def test_a_long_log_keeps_its_old_frames_in_the_journal_and_reads_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(playthrough, "FRAMES_IN_MEMORY", 3)
    monkeypatch.setattr("twin.journal.old_frames.PAGE", 7)
    assert twin.play(**MAZE, out=tmp_path).status == "won"
    paged = runs.read(tmp_path).log
    assert sum(isinstance(entry, OldTransition) for entry in paged) == len(paged) - 3 - 3  # first frames stay
    rows = [entry.to_json() for entry in paged]
    assert audit(tmp_path).findings == []
    monkeypatch.undo()
    assert rows == [entry.to_json() for entry in runs.read(tmp_path).log]


def test_out_never_overwrites_a_run_or_other_files(tmp_path):
    twin.play(**MAZE, out=tmp_path / "run", max_actions=2)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    for out, cause in (
        ("run", "already holds a run"),
        ("", "not an empty folder"),
        ("run/latest.twin", "not an empty"),
    ):
        with pytest.raises(BadInputError, match=cause):
            twin.play(**MAZE, out=tmp_path / out)
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


def test_a_twin_file_works_with_a_bom_and_crlf(tmp_path, maze_source):
    (tmp_path / "twin.py").write_text(f"\n{maze_source}\n\n", encoding="utf-8-sig", newline="\r\n")
    assert twin.play("MAZE", twin=tmp_path / "twin.py", out=tmp_path / "run").predicted_exactly == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), ("pass".encode("utf-16"), "not UTF-8"), (b"#" * (MAX_SOURCE_BYTES + 1), "the limit is")],
    ids=["missing", "utf-16", "large"],
)
def test_a_twin_file_that_cannot_be_used_is_named_and_no_run_begins(tmp_path, content, cause):
    if content:
        (tmp_path / "twin.py").write_bytes(content)
    with pytest.raises(BadInputError, match=cause):
        twin.play(twin=tmp_path / "twin.py", out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_starting_twin_that_does_not_load_is_not_replaced_in_silence(tmp_path):
    (tmp_path / "twin.py").touch()
    given = ["--twin", str(tmp_path / "twin.py"), "--out", str(tmp_path / "run"), "--max-actions", "0"]
    assert "must define step" in CliRunner().invoke(app, ["play", *given]).stderr
