"""A sweep's figures come from its journals, whatever its other files say."""

import csv
import io
import json
import shutil
import tarfile
from pathlib import Path

import pytest

import twin
from tests.conftest import TWINS
from tests.sweeps.conftest import Threads
from twin.errors import BadInputError
from twin.evals.audit import audit
from twin.evals.metrics import measure, measure_sweep
from twin.evals.report import write_report
from twin.evals.sweeps.results import Played, Sweep

MAZE = TWINS / "maze.py"
RANDOM = {"player": "random", "max_actions": 2, "jobs": 1}


@pytest.fixture
def swept(tmp_path):
    return twin.sweep(["maze", "lamps"], out=tmp_path / "out", **RANDOM).folder


@pytest.fixture
def old(tmp_path):
    """Stored by 0.1.0: `twin eval maze lamps --seeds 2 --max-actions 14`, in which one run could not start."""
    with tarfile.open(Path(__file__).parent / "format_1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "old"


def edit(path, change):
    fields = json.loads(path.read_text())
    change(fields)
    path.write_text(json.dumps(fields))


def of_scores(**scores):
    games = [
        Played(game_id=name, status="budget", score=score, seed=seed, actions=10)
        for name, seeds in scores.items()
        for seed, score in enumerate(seeds)
    ]
    return Sweep.of(games, Path())


def test_the_spread_is_over_seeds_and_a_game_with_no_baseline_is_left_out():
    results = of_scores(a=[10, 30], b=[30, 50], c=[None, None])
    assert (results.score, results.score_per_seed, results.actions) == (30, {0: 20, 1: 40}, 30)
    assert results.score_spread == pytest.approx(200**0.5)


def test_a_game_with_more_seeds_weighs_no_more():
    results = of_scores(a=[100, 100, 100], b=[0])
    assert (results.score, results.score_spread, results.actions) == (50, None, 20)


def test_a_run_resumed_by_hand_counts_as_it_now_stands(command, tmp_path):
    assert twin.sweep("maze", twin=MAZE, max_actions=2, out="out").score == 0
    twin.resume("out/maze-v1", max_actions=99)
    assert (report := audit("out")).clean and "gone on since" in report.notes[0]
    assert command("measure", "out", "--untaken", 0).stdout.startswith("Score 100.00: 3 of 3 levels")
    assert json.loads((tmp_path / "out/sweep.json").read_text())["score"] == 100


@pytest.mark.parametrize(
    ("change", "finding"),
    [
        (lambda saved: saved.update(score=99), "score is 99.0, not 0.0"),
        (lambda saved: saved.update(official_score=99), "official_score is 99.0"),
        (lambda saved: saved["games"][0].update(score=99), "maze-v1: sweep.json: score is 99"),
        (lambda saved: saved["games"][0].update(score=99, head=""), "no journal has"),
        (lambda saved: saved["games"].pop(), "lamps-v1: sweep.json leaves it out"),
        (lambda saved: saved.clear(), "not a sweep's results"),
    ],
)
def test_an_edit_of_the_saved_results_changes_no_figure_and_is_a_finding(command, swept, change, finding):
    before = Sweep.read(swept)
    edit(swept / "sweep.json", change)
    assert Sweep.read(swept) == before and twin.compare(swept, before).difference == 0
    audited = command("audit", swept)
    assert audited.returncode == 1 and finding in audited.stdout


def test_the_audit_covers_the_table_and_a_run_taken_off_the_list_still_counts(command, swept):
    edit(swept / "setup.json", lambda setup: setup["jobs"].pop())
    shutil.copytree(swept / "maze-v1", swept / "copy")
    assert command("audit", swept).stdout.startswith("clean: 2 runs, 4 actions")
    (swept / "sweep.csv").write_text((swept / "sweep.csv").read_text().replace("budget", "won"))
    assert audit(swept).findings == ["sweep.csv differs from sweep.json"]


def test_a_run_whose_folder_is_gone_counts_as_zero(swept):
    shutil.rmtree(swept / "maze-v1")
    lost, _ = Sweep.read(swept).games
    assert (lost.status, lost.reason, lost.score, lost.run) == ("error", "its folder is missing", 0, None)
    assert not audit(swept).clean


@pytest.mark.parametrize("what", ["prompts", "releases"])
def test_a_sweep_refuses_to_mix(swept, monkeypatch, tmp_path, what):
    changed = {}
    if what == "releases":
        for module in ("graph.run", "evals.sweeps.experiment"):
            monkeypatch.setattr(f"twin.{module}.release", lambda: "9.9")
    else:
        (words := tmp_path / "words").mkdir()
        (words / "manual.md").write_text("Win.")
        changed = {"prompts": words}
    with pytest.raises(BadInputError, match=f"would mix {what} "):
        twin.sweep("maze", seeds=2, out=swept, **RANDOM, **changed)
    assert Sweep.read(swept).runs == 2
    twin.resume(swept / "maze-v1", max_actions=3, **changed)
    assert what in Sweep.read(swept).notes()[0] and audit(swept).findings == [f"its runs had different {what}"]


def test_prompts_that_change_while_a_sweep_plays_stop_its_later_games(tmp_path, monkeypatch):
    class Editing(Threads):
        def play(self, *order):
            super().play(*order)
            manual.write_text("Lose.")

    (manual := tmp_path / "words/manual.md").parent.mkdir()
    manual.write_text("Win.")
    monkeypatch.setattr("twin.evals.sweeps.sweeping.Processes", Editing)
    first, second = twin.sweep(["maze", "lamps"], out=tmp_path / "out", prompts=manual.parent, **RANDOM).games
    assert (first.actions, second.actions) == (2, 0) and "prompts changed" in second.reason


def test_a_sweep_refuses_to_mix_given_twins(tmp_path):
    settings = {"out": tmp_path, "max_actions": 0}
    assert "handed in" in twin.sweep("maze", twin=MAZE, **settings).notes()[0]
    twin.play("lamps", out=tmp_path / "added", max_actions=0)
    with pytest.raises(BadInputError, match="would mix given twins"):
        twin.sweep("ferry", twin=MAZE, **settings)


def test_a_sweep_of_the_first_release_opens_whole(old):
    saved, now = json.loads((old / "sweep.json").read_text()), Sweep.read(old).model_dump(mode="json")
    for name in ("score", "score_spread", "levels_completed", "levels", "actions", "statuses", "seconds"):
        assert now[name] == pytest.approx(saved[name])
    rows = [[(game["game_id"], game["seed"], game["reason"]) for game in sweep["games"]] for sweep in (saved, now)]
    assert rows[0] == rows[1] and now["statuses"] == {"budget": 3, "error": 1} and now["score"] > 0
    assert audit(old).findings == []
    assert len(measure_sweep(old, lambda run: measure(run, untaken=0)).runs) == 3
    assert twin.compare(old, old).difference == 0 and write_report(old).exists()
    with pytest.raises(BadInputError, match="would mix releases"):
        twin.sweep("maze", out=old)


def test_a_setup_saved_again_on_windows_is_read_and_a_newer_one_refused(swept):
    file = swept / "setup.json"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert Sweep.read(swept).runs == 2
    file.write_text('{"format": 99}')
    with pytest.raises(BadInputError, match="newer Twin"):
        Sweep.read(swept)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", ' =1,"2"\n=3'])
def test_a_cell_stays_text_in_a_spreadsheet(text, tmp_path):
    results = Sweep.of([Played(game_id="a", status="error", reason=text)], tmp_path)
    [row] = csv.DictReader(io.StringIO(results.to_csv(), newline=""))
    assert row["reason"] == f"'{text}"
