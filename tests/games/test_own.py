import re
import sys
from pathlib import Path

import pytest

from tests.games.plays import play
from twin.errors import BadInputError, StopRunError
from twin.games.catalog import open_game

PAGE = Path(__file__).parents[2] / "docs" / "writing-a-game.md"


class Target:
    actions, levels, baselines = (6,), 2, (1, 1)

    def start(self, level, random):
        self.board = [[0] * 4, [0, 0, 8, 0]]
        return self.board

    def step(self, action, random):
        return self.board, "cleared" if self.board[action.y][action.x] else "lost"


def test_the_documented_game_is_played_by_import_path_only_where_that_is_allowed(tmp_path, monkeypatch):
    (tmp_path / "corridor.py").write_text(re.search(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)[1])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    with pytest.raises(BadInputError, match="import path is not allowed"):
        open_game("corridor:Corridor")
    assert "corridor" not in sys.modules
    game = open_game("corridor:Corridor", allow_import=True)
    log = play(game, [4] * 5)
    again = open_game(game.info.id, allow_import=True)
    again.attach(log, game.session())
    assert play(again, [4] * 7, log)[-1].phase == "won"


def test_an_object_gets_clicks_on_its_own_board_and_the_usual_resets():
    given = Target()
    game = open_game(given)
    log = play(game, [(6, 40, 40), (6, 0, 0), (6, 0, 20), (6, 40, 40), 0, 0])
    assert [entry.level for entry in log] == [0, 1, 1, 1, 1, 1, 0]
    assert [entry.phase for entry in log[2:6]] == ["playing", "game_over", "game_over", "playing"]
    assert (log[0].frame[40, 40], game.info.baselines, game.info.manual.click) == (8, (1, 1), True)
    assert not vars(given)


def test_a_whole_game_is_used_as_it_is():
    game = open_game("maze")
    assert open_game(game) is game


def test_mistakes_in_a_game_are_named():
    with pytest.raises(BadInputError, match="has no actions or start or step"):
        open_game(object())
    with pytest.raises(BadInputError, match="nowhere:Game cannot be imported"):
        open_game("nowhere:Game", allow_import=True)
    with pytest.raises(BadInputError, match="online"):
        open_game(Target, online=True)
    with pytest.raises(StopRunError, match="step must return the board and"):
        play(open_game(type("Bare", (Target,), {"step": lambda self, *_: self.board})), [(6, 40, 40)])
    with pytest.raises(StopRunError, match="colours must be 0-15"):
        play(open_game(type("Bright", (Target,), {"start": lambda *_: [[300]]})))
