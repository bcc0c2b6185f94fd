import pytest

from tests.games.plays import actions_of, actions_per_level, play, solution
from twin.errors import BadInputError
from twin.games.catalog import open_game
from twin.games.scoring import score
from twin.games.submit import submit


@pytest.mark.parametrize("competition", [False, True])
def test_every_action_is_replayed_mistakes_included_for_the_same_score(competition, server):
    plays = {
        "ferry-v1": play(open_game("ferry"), [3] * 28 + [0] + solution("ferry")),
        "maze-v1": play(open_game("maze"), solution("maze")[:7]),
    }
    result = submit(list(plays.items()), competition)
    [card] = server.closed
    assert (result.card_id, result.score) == (card.card_id, card.score)
    assert "replay" in card.tags
    for game, (game_id, log) in zip(result.games, plays.items(), strict=True):
        assert server.actions(game_id) == actions_of(log)
        assert (game.game_id, game.actions, game.fault) == (game_id, len(log) - 1, None)
        assert 0 < game.score == score(open_game(game_id).info.baselines, actions_per_level(log), log[-1].level)


def test_a_replay_halts_at_the_first_frame_that_differs_and_the_rest_go_on(server):
    wrong = play(open_game("maze"), [2, 2, 4, 4])
    del wrong[1]
    maze, lamps = submit([("maze", wrong), ("lamps", play(open_game("lamps"), solution("lamps")))]).games
    assert "after 1 actions differs" in maze.fault
    assert len(server.actions("maze-v1")) == 1
    assert lamps.score == 100


@pytest.mark.parametrize(("names", "cause"), [([], "no run"), (["maze-v0"], "maze-v1"), (["maze", "MAZE"], "twice")])
def test_bad_input_opens_no_scorecard(names, cause, server):
    with pytest.raises(BadInputError, match=cause):
        submit([(name, play(open_game("maze"))) for name in names])
    assert "/api/scorecard/open" not in server.requests
