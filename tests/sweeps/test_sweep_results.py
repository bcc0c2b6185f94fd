import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

import twin
from twin.evals.sweeps.budget import Budget
from twin.evals.sweeps.results import Played, Sweep

NO_LIMITS = {"max_actions": None, "max_tokens": None, "max_cost": 25}


def saved(folder, **scores):
    folder.mkdir()
    games = [
        Played(game_id=name, status="budget", score=score, seed=seed, actions=10)
        for name, seeds in scores.items()
        for seed, score in enumerate(seeds)
    ]
    Sweep.of(games, folder).save()
    return folder


def test_the_spread_is_over_seeds_and_a_game_with_no_baseline_is_left_out(tmp_path):
    results = Sweep.read(saved(tmp_path / "s", a=[10, 30], b=[30, 50], c=[None, None]))
    assert (results.score, results.score_per_seed, results.actions) == (30, {0: 20, 1: 40}, 30)
    assert results.score_spread == pytest.approx(200**0.5)


def test_a_comparison_pairs_the_games_that_both_played(command, tmp_path):
    before, after = saved(tmp_path / "x", a=[10], b=[50], c=[99]), saved(tmp_path / "y", a=[30, 50], b=[40, 40])
    comparison = json.loads(command("compare", before, after, "--json").stdout)
    assert [comparison[name] for name in ("before", "after", "difference", "better", "worse")] == [30, 40, 10, 1, 1]
    assert (comparison["standard_error"], comparison["left_out"]) == (pytest.approx(20), ["c"])
    assert "30.00 -> 40.00 (+10.00 ± 20.00)" in command("compare", before, after).stdout


def test_results_saved_again_on_windows_are_read_and_other_files_refused(command, tmp_path):
    file = saved(tmp_path / "x", a=[10]) / "sweep.json"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert twin.compare(file, file.parent).difference == 0
    for other, cause in [
        (file.with_suffix(".csv"), "not a sweep"),
        (saved(tmp_path / "y", b=[1]), "no game in common"),
    ]:
        refused = command("compare", file, other)
        assert refused.returncode == 2 and cause in refused.stderr


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", ' =1,"2"\n=3'])
def test_a_cell_stays_text_in_a_spreadsheet(text, tmp_path):
    results = Sweep.of([Played(game_id="a", status="error", reason=text)], tmp_path)
    [row] = csv.DictReader(io.StringIO(results.to_csv(), newline=""))
    assert row["reason"] == f"'{text}"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    some.lists(some.integers(0, 50), min_size=1, max_size=6), some.integers(0, 300), some.none() | some.integers(0, 50)
)
def test_a_total_is_never_overdrawn_nor_left_while_a_game_could_use_it(needs, total, own):
    budget = Budget({"max_actions": total}, NO_LIMITS | {"max_actions": own})
    games = [Played(game_id=str(number), status="waiting") for number in range(len(needs))]
    playing = games
    while playing:
        allotted = budget.allot(playing, games)
        for game, limits in zip(playing, allotted, strict=True):
            game.actions = min(need := needs[int(game.game_id)], limits["max_actions"])
            game.status = "won" if game.actions == need else "budget"
        wanting = [game for game, limits in zip(playing, allotted, strict=True) if budget.cut_short(game, limits)]
        playing = [] if budget.is_spent(games) else wanting
    wanted = sum(need if own is None else min(need, own) for need in needs)
    assert sum(game.actions for game in games) == min(total, wanted)
