"""A twin that misbehaves gets a verdict with a reason, and its worker goes on."""

from contextlib import closing

import pytest

import twin
from tests.games.plays import play
from twin.games.catalog import open_game
from twin.graph import runs
from twin.sandbox import follower, predictor
from twin.sandbox.predictor import Predictor
from twin.sandbox.searcher import Searcher
from twin.version import Twin

STEP = "    if action.id not in MOVES:\n"


@pytest.fixture(scope="module")
def log():
    return play(open_game("maze"), [4, 2, 1])


@pytest.fixture(scope="module")
def gate(local_sandbox):
    return Predictor(local_sandbox)


def stepping(source, code):
    assert STEP in source
    return Twin(f"import os, random, sys\nimport numpy as np\nseen = []\n{source.replace(STEP, f'    {code}\n{STEP}')}")


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("(", "SyntaxError"),
        ("sys.exit(3)", "SystemExit: 3"),
        ("os._exit(0)", "exit"),
        ("os.fork()", "fork"),
        ("bytearray(4 << 30)", "MemoryError"),
        ("step(state, action)", "RecursionError"),
        ("while True: os.write(1, bytes(4096))", "output"),
        ("return None", "step returned None"),
        ("return state._replace(locked=[1])", "must be hashable"),
        ("state = state._replace(left=random.randrange(10**9) % 64, player=(random.randrange(50), 20))", "random"),
        ("seen.append(1); state = state._replace(left=65 - len(seen))", "globals"),
    ],
)
def test_a_fault_in_step_is_named(gate, log, maze_source, code, reason):
    verdict = gate.replay(stepping(maze_source, code), log)
    assert not verdict.clean and reason in verdict.error
    assert gate.replay(Twin(maze_source), log).clean


@pytest.mark.parametrize(("code", "reason"), [("while True: pass", "endless loop"), ("sum(range(10**14))", "time")])
def test_an_endless_loop_is_ended_in_c_code_too(gate, log, maze_source, monkeypatch, code, reason):
    monkeypatch.setattr(predictor, "REPLAY_SECONDS", 0.3)
    monkeypatch.setattr(follower, "GRACE_SECONDS", 3 if reason == "endless loop" else 0.1)
    assert reason in gate.replay(stepping(maze_source, code), log).error


@pytest.mark.parametrize(
    ("returned", "reason"),
    [("state[:8]", "64x64"), ("state / 2", "integers"), ("state.astype(int) + 99", "0-15"), ("'grid'", "64x64")],
)
def test_a_frame_of_the_wrong_shape_or_values_is_named(gate, log, returned, reason):
    assert reason in gate.replay(Twin(f"def step(state, action):\n    return {returned}\n"), log).error


def test_a_step_that_changes_its_input_is_named(gate, log):
    source = """
class Box:
    def __init__(self, grid): self.grid = grid
def parse(grid, level): return Box(grid)
def render(state): return state.grid
def step(state, action):
    state.grid[63, 63] = 3
    return state
"""
    assert "must not change its input" in gate.replay(Twin(source), log).error


def test_a_global_that_leaks_between_search_branches_is_named_and_costs_no_action(maze_source, tmp_path):
    leak = "seen += [1] * (state.player in state.board.keys); state = state._replace(locked=not seen)"
    (tmp_path / "twin.py").write_text(stepping(maze_source, f"global seen; {leak}").source)
    result = twin.play("maze", twin=tmp_path / "twin.py", author="external", out=tmp_path / "run")
    assert (result.status, result.actions_per_level) == ("waiting", [5])  # the second level has the first key
    assert "must not carry globals" in runs.read(result.run).conversation.brief.text


def test_a_flood_of_printing_does_no_harm(gate, log, maze_source):
    assert gate.replay(stepping(maze_source, "print('x' * 10**7)"), log).clean


def test_the_predicting_process_is_sent_no_frame_but_first_frames(local_sandbox, log, maze_source):
    sent = []

    class Overheard:
        def worker(self):
            return self

        def call(self, request, **limits):
            sent.append(repr(request))
            return worker.call(request, **limits)

    with closing(local_sandbox.worker()) as worker:
        assert Predictor(Overheard()).replay(Twin(maze_source), log).clean
        assert Searcher(Overheard()).plan(Twin(maze_source), log, seconds=0.2).outcome != "error"
    assert any(log[0].packed_frame in request for request in sent)
    assert not any(entry.packed_frame in request or entry.digest in request for entry in log[1:] for request in sent)


@pytest.mark.parametrize(
    "reply",
    [
        "{'clean': True}",
        "{'digests': [], 'flags': [], 'errors': {}, 'parse_errors': [], 'clean': True}",
        "{'digests': [None] * len(cues), 'flags': [0] * len(cues), 'errors': {}, 'parse_errors': []}",
    ],
)
def test_a_twin_that_rewrites_its_workers_reply_cannot_pass(gate, log, reply):
    source = (
        f"import twin.replay\ntwin.replay.Replay.feed = lambda _, cues: {reply}\ndef step(state, action): return state"
    )
    assert not gate.replay(Twin(source), log).clean
