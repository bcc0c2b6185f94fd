import json
from pathlib import Path

import pytest

import twin
from twin.evals.sweeps.results import Played, Sweep


def made_up(name, **games):
    """Each game is a list with the fields of each seed's result."""
    runs = [
        Played(**{"status": "budget"} | fields, game_id=game, seed=seed)
        for game, seeds in games.items()
        for seed, fields in enumerate(seeds)
    ]
    return Sweep.of(runs, Path("runs") / name)


def scored(name, **scores):
    return made_up(name, **{game: [{"score": score} for score in seeds] for game, seeds in scores.items()})


def costing(times):
    spent = {"input": 90 * times, "output": 10 * times, "dollars": times / 2}
    counts = {"levels_completed": 1, "actions": 10, "author_turns": 4, "seconds": 8}
    return {name: count * times for name, count in counts.items()} | {"spent": spent}


def test_scores_are_paired_over_the_games_that_both_played():
    comparison = twin.compare(scored("x", a=[10], b=[50], c=[99]), scored("y", a=[30, 50], b=[40, 40])).model_dump()
    assert [comparison[name] for name in ("before", "after", "difference", "better", "worse")] == [30, 40, 10, 1, 1]
    assert (comparison["standard_error"], comparison["left_out"]) == (pytest.approx(20), ["c"])
    first = comparison["games"][0]
    assert (first["before"]["score"], first["after"]["score"], first["difference"]) == (10, 40, 30)


def test_every_count_is_a_ratio_to_the_first_by_game_and_in_total():
    comparison = twin.compare(
        made_up("x", a=[costing(1)], b=[costing(3)], c=[costing(50)]),
        made_up("y", a=[costing(1), costing(3)], b=[costing(6)], c=[costing(1)]),
        made_up("z", a=[costing(1)], b=[costing(1)]),
    )
    names = ("levels_completed", "actions", "turns", "tokens", "dollars", "seconds")
    assert [total.ratios for total in comparison.totals] == [dict.fromkeys(names, ratio) for ratio in (1, 2, 0.5)]
    assert [side.ratios["turns"] for side in comparison.games[1].sides] == [1, 2, pytest.approx(1 / 3)]
    assert ([total.name for total in comparison.totals], comparison.left_out) == (["x", "y", "z"], ["c"])


def test_an_unknown_price_gives_no_cost_and_a_waiting_game_no_score():
    odd = made_up("y", a=[costing(1)], b=[{"spent": {"input": 5}, "status": "waiting", "head": "1", "score": 9}])
    total = twin.compare(made_up("x", a=[costing(1)], b=[costing(1) | {"score": 1}]), odd).totals[1]
    assert (total.dollars, total.ratios["dollars"], total.score) == (None, None, None)
    assert total.scored_games == 0


def test_the_command_takes_a_sweep_a_run_and_a_folder_of_runs(command, tmp_path):
    twin.sweep("maze", player="random", max_actions=2, out="sweep")
    for name, actions in (("one", 4), ("two", 8)):
        twin.play("maze", player="random", max_actions=actions, out=tmp_path / "plain" / name)
    sources = "sweep/sweep.json", "plain/one", "plain"
    totals = json.loads(command("compare", *sources, "--json").stdout)["totals"]
    assert [total["ratios"]["actions"] for total in totals] == [1, 2, 3]
    assert "6 (x3.00)" in command("compare", *sources).stdout
    assert "Score 0.00 -> 0.00 (+0.00) over 1 games: 0 better, 0 worse\n" in command("compare", "sweep", "plain").stdout
    assert "maze" not in command("compare", *sources, "--totals-only").stdout
    twin.play("lamps", player="random", max_actions=0, out="lamps")
    for other, cause in [("sweep/sweep.csv", "not a sweep"), ("absent", "not a sweep"), ("lamps", "no game in common")]:
        refused = command("compare", "sweep", other)
        assert refused.returncode == 2 and cause in refused.stderr
