import random

import pytest

from tests.games.plays import actions_per_level, play
from twin.games.catalog import open_game
from twin.games.scoring import score

STEP = """
if pressed == 2:
    self.next_level()
if pressed == 3:
    self._score += 2
    self.win() if self._score >= 4 else self.set_level(self._score)
"""


def test_the_score_follows_the_published_rule():
    assert score([10, 10], [20, 10], 2) == pytest.approx((25 + 2 * 100) / 3)
    assert score([10, 10], [1, 50], 1) == pytest.approx(100 / 3)
    assert score([10, 10], [], 0) == 0
    assert score([], [5], 1) is None


def test_two_levels_won_by_one_action_count_as_one():
    assert score([5, 5, 5], [5, 0, 5], 3) == score([5, 5, 5], [5, 5], 2) == pytest.approx(50)


@pytest.mark.parametrize("baselines", [[2, 3, 5, 4], [3, 2]])
def test_the_score_equals_the_toolkits_scorecard(baselines, serve, write_game):
    serve(write_game(STEP, baseline_actions=baselines))
    rng, skipped = random.Random(0), 0
    for _ in range(12):
        game = open_game("odd", online=True)
        log = play(game)
        while log[-1].phase != "won" and rng.random() > 0.1:
            log = play(game, [rng.choice([1, 1, 1, 2, 2, 3] + ([] if log[-1].starts else [0]))], log)
        game.close(finished=True)
        skipped += 0 in actions_per_level(log)
        assert score(baselines, actions_per_level(log), log[-1].level) == pytest.approx(game.server_score)
    assert skipped
