import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from twin.evals.sweeps.budget import Budget, Clock
from twin.evals.sweeps.results import Played

NO_LIMITS = {"max_actions": None, "max_tokens": None, "max_cost": None}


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


@pytest.mark.parametrize(
    ("totals", "own", "cap"), [({}, None, None), ({"max_cost": 90}, None, 25), ({"max_cost": 90}, 99, 90)]
)
def test_a_share_of_dollars_keeps_to_a_games_own_cap(totals, own, cap):
    games = [Played(game_id="a", status="waiting")]
    assert Budget(totals, NO_LIMITS | {"max_cost": own}).allot(games, games)[0]["max_cost"] == cap


def test_time_is_kept_for_the_games_in_the_queue_and_a_games_own_limit_holds(monkeypatch):
    monkeypatch.setattr(Clock, "left", 90)
    game = Played(game_id="a", status="budget", seconds=10)
    assert [Clock(100, each).allot(game, turns=3) for each in (None, 20)] == [40, 20]
    assert [Clock(100, each).cut_short(game, 10) for each in (None, 10)] == [True, False]
