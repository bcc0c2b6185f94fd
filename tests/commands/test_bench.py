"""That the benchmarks measure the right things. No test here looks at a time."""

import json
import shutil

from tests.conftest import TWINS


def test_every_benchmark_runs_on_a_folder_of_twins(command, ferry, monkeypatch):
    monkeypatch.setattr("twin.evals.benchmarks.speed.REPLAY_LENGTHS", (50,))
    monkeypatch.setattr("twin.evals.benchmarks.speed.REPEATS", 1)
    monkeypatch.setattr("twin.evals.benchmarks.overhead.MARKS", (10, 40))
    monkeypatch.setattr("twin.evals.benchmarks.overhead.MARGIN", 5)
    monkeypatch.setattr("twin.evals.benchmarks.discovery.BASELINE_MULTIPLE", 1)
    shutil.copy(TWINS / "ferry.py", ferry / "on_facts.py")
    (ferry / "hints.py").write_text("def actions(state): return []")

    tables = json.loads(command("bench", ferry.parent, "--json").stdout)

    for column in ("actions", "unaided actions", "plain actions"):
        assert [row[column] for row in tables["search"]["rows"]] == [3, 6, 13]
    assert [row["actions"] for row in tables["planner"]["rows"]] == [3, 6, 13]
    assert tables["planner"]["totals"]["length ratio"] == 1
    assert tables["hints"]["totals"]["planned"] == 0
    assert [row["transitions"] for row in tables["replay"]["rows"]] == [50]
    assert list(tables["harness"]["totals"]) == ["added ms at 10", "added ms at 40", "ratio"]
    assert tables["facts"]["totals"]["surprises"] >= 3
    assert tables["facts"]["totals"]["author calls"] == 0
    for column in ("recorded", "actions", "five signals' actions"):  # a win and a miss both take the whole limit
        assert [row[column] for row in tables["goals"]["rows"]] == [3, 6, 13]


def test_a_twin_that_misses_its_recording_is_not_timed(command, ferry):
    (ferry / "twin.py").write_text("def step(grid, action): return grid")
    assert "does not replay its recording" in command("bench", ferry.parent, "--only", "replay").stderr
