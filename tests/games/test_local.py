import random

import numpy as np
import pytest

from tests.games.plays import play, solution
from twin.errors import StopRunError
from twin.frames import Action
from twin.games.catalog import open_game
from twin.games.local import first_difference, what_if
from twin.games.process import ProcessEngine


def test_attach_rebuilds_the_game_and_replays_only_the_missing_tail(monkeypatch):
    whole = play(open_game("maze"), solution("maze"))
    game, steps, step = open_game("maze"), [], ProcessEngine.step
    monkeypatch.setattr(ProcessEngine, "step", lambda *args: steps.append(args[1]) or step(*args))
    game.attach(whole[:8], game.session())
    game.attach(whole[:12], game.session())
    assert steps == [entry.action for entry in whole[:12]]
    assert play(game, solution("maze")[11:], whole[:12]) == whole


def test_attach_goes_back_to_an_earlier_or_another_log():
    one, other, game = play(open_game("maze"), [2, 2, 4]), play(open_game("maze"), [4, 4, 2, 2]), open_game("maze")
    for log in (one, other, one):
        game.attach(log[:-1], {})
        assert game.act(log[-1].action, log[:-1]) == log[-1]


def test_recover_does_not_apply_an_action_twice():
    game = open_game("maze")
    log = play(game, [4])
    unstored = game.act(Action(4), log)
    assert game.recover(Action(4), log) == unstored


def test_the_session_carries_the_seed(write_game):
    folder = write_game("self.mark = self._seed")
    first, second = open_game("odd", games_dir=folder, seed=7), open_game("odd", games_dir=folder)
    log = play(first)
    second.attach(log, first.session())
    assert second.act(Action(1), log).frame[0, 0] == 7


def test_a_random_game_plays_on_and_stops_only_when_it_must_be_rebuilt(write_game):
    game = open_game("odd", games_dir=write_game("if pressed == 2: self.mark = os.urandom(1)[0]"))
    log = play(game, [1, 1] + [2] * 20)
    difference = first_difference(game, log)
    assert log[difference.at] == difference.logged != difference.fresh
    assert difference.logged.action == Action(2)
    unstored = game.act(Action(2), log)
    assert game.recover(Action(2), log) == unstored
    log = play(game, [2], [*log, unstored])
    game.close(finished=False)
    with pytest.raises(StopRunError, match="cannot be rebuilt: the game is random") as stop:
        game.attach(log, {})
    assert stop.value.status == "error"


def test_a_game_that_crashes_is_not_called_random(write_game, tmp_path):
    flag = tmp_path / "flag"
    game = open_game("odd", games_dir=write_game(f"assert not os.path.exists({str(flag)!r})"))
    log = play(game, [1])
    flag.touch()
    assert first_difference(game, log) is None


@pytest.mark.parametrize(
    "draw",
    [
        "random.randrange(16)",
        "np.random.randint(16)",
        "random.Random().randrange(16)",
        "random.seed() or random.randrange(16)",
        "np.random.default_rng().integers(16)",
    ],
)
def test_generators_follow_the_runs_seed(draw, write_game):
    folder, ours = write_game(f"self.mark = {draw}"), random.getstate()
    one, again, other = (play(open_game("odd", games_dir=folder, seed=seed), [1] * 12) for seed in (1, 1, 2))
    assert one == again != other
    assert len({entry.digest for entry in one}) > 2
    assert random.getstate() == ours


@pytest.mark.parametrize(("fault", "cause"), [("1 / 0", "ZeroDivisionError"), ("sys.exit(3)", "SystemExit")])
def test_an_engine_that_raises_blocks_the_run_and_keeps_no_half_step(fault, cause, write_game):
    game = open_game("odd", games_dir=write_game(f"self.mark += pressed\nif pressed == 5: {fault}"))
    log = play(game, [1])
    with pytest.raises(StopRunError, match=rf"action 2 \(5\): {cause}") as stop:
        game.act(Action(5), log)
    assert stop.value.status == "blocked"
    assert game.act(Action(1), log).frame[0, 0] == 2


def test_an_answer_with_no_frames_keeps_the_screen_and_the_level(write_game):
    folder = write_game("if pressed == 1: self.next_level()\nif pressed == 2: self.lose()")
    *_, lost, empty, reset = play(open_game("odd", games_dir=folder), [1, 2, 3, 0])
    assert (empty.digest, empty.level, empty.phase) == (lost.digest, 1, "game_over")
    assert (reset.level, reset.phase) == (1, "playing")


@pytest.mark.parametrize("dtype", ["int64", "uint8", "float32"])
def test_frames_of_any_number_type_become_int8(dtype, write_game):
    log = play(open_game("odd", games_dir=write_game(f"if pressed: self.dtype = np.{dtype}")), [1])
    assert log[1].frame.dtype == np.int8
    assert log[1].digest == log[0].digest


def test_what_if_answers_from_any_point_and_leaves_the_game_alone():
    game = open_game("maze")
    log = play(game, [2, 2, 4])
    assert what_if(game, log, 1, Action(1)) == play(open_game("maze"), [2, 1])[-1]
    assert play(game, [4, 4], log)[-1].cleared
