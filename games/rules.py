"""The short way to write a game: `start` and `step`. Levels, RESET and the end of the game are handled here."""

from collections.abc import Sequence
from random import Random
from typing import Any, Literal, Protocol

import numpy as np

from twin.errors import BadInputError
from twin.frames import CLICK, RESET, SIZE, UNDO, Action, Grid
from twin.games.answers import STATES, whole_cells
from twin.games.base import BUTTONS, MAX_LEVELS, GameManual
from twin.games.engine import About, Answer
from twin.log import Phase

type Outcome = Literal["playing", "cleared", "lost"]

BORDER = 5  # black


class Rules(Protocol):
    """A board is rows of colours 0-15, at most 64 by 64. `levels` (default 1) and `baselines` are optional."""

    @property
    def actions(self) -> Sequence[int]: ...

    def start(self, level: int, random: Random) -> Any:
        """The level's first board. `random` gives the same draws at every attempt of a level."""

    def step(self, action: Action, random: Random) -> tuple[Any, Outcome]:
        """The next board, and how the level stands. `random` goes on through RESET, so luck does not repeat."""


class RulesEngine:
    """RESET means what it does in arcengine: the level again, or the whole game if the attempt has had no action."""

    def __init__(self, rules: Rules, seed: int) -> None:
        self._rules, self._seed, self._luck = rules, seed, Random(f"luck {seed}")
        self._level, self._acted = 0, False
        self._phase: Phase = "playing"
        self._shape = (SIZE, SIZE)
        self.about = _about(rules)

    def step(self, action: Action) -> Answer:
        if action == RESET:
            if not self._acted or self._phase == "won":
                self._level = 0
            frames = [self._start()]
        else:
            frames = self._play(action)
        return {
            "frame": frames,
            "state": STATES[self._phase],
            "levels_completed": self._level,
            "available_actions": self.about.actions,
        }

    def close(self) -> None:
        pass

    def _start(self) -> Grid:
        self._phase, self._acted = "playing", False
        return self._frame(self._rules.start(self._level, Random(f"level {self._seed} {self._level}")))

    def _play(self, action: Action) -> list[Grid]:
        self._acted = True
        on_board = self._on_board(action) if action.id == CLICK else action
        if self._phase != "playing" or action.id not in self.about.actions or on_board is None:
            return []
        answer: Any = self._rules.step(on_board, self._luck)
        if not (isinstance(answer, tuple) and len(answer) == 2 and str(answer[1]) in ("playing", "cleared", "lost")):
            raise BadInputError('step must return the board and one of "playing", "cleared" and "lost"')
        frames = [self._frame(answer[0])]
        if answer[1] == "lost":
            self._phase = "game_over"
        elif answer[1] == "cleared":
            self._level += 1
            if self._level == self.about.levels:
                self._phase = "won"
            else:
                frames.append(self._start())
        return frames

    def _frame(self, board: Any) -> Grid:
        """A small board is enlarged and centred."""
        cells = np.asarray(board)
        if cells.ndim != 2 or not cells.size or max(cells.shape) > SIZE:
            raise BadInputError(f"a board must be rows of colours, at most 64 by 64, not of shape {cells.shape}")
        self._shape = (cells.shape[0], cells.shape[1])
        scale, left, top = self._placement()
        enlarged = cells.repeat(scale, 0).repeat(scale, 1)
        frame = np.full((SIZE, SIZE), BORDER, np.result_type(cells, np.int8))
        frame[top : top + enlarged.shape[0], left : left + enlarged.shape[1]] = enlarged
        return whole_cells(frame)

    def _on_board(self, click: Action) -> Action | None:
        scale, left, top = self._placement()
        x, y = (click.x - left) // scale, (click.y - top) // scale
        return Action(CLICK, x, y) if 0 <= y < self._shape[0] and 0 <= x < self._shape[1] else None

    def _placement(self) -> tuple[int, int, int]:
        rows, columns = self._shape
        scale = SIZE // max(rows, columns)
        return scale, (SIZE - scale * columns) // 2, (SIZE - scale * rows) // 2


def _about(rules: Rules) -> About:
    levels, actions = getattr(rules, "levels", 1), tuple(rules.actions)
    if not (isinstance(levels, int) and 1 <= levels <= MAX_LEVELS):
        raise BadInputError(f"levels must be a whole number from 1 to {MAX_LEVELS:,}, not {levels!r:.40}")
    if not actions or not set(actions) <= {*BUTTONS, CLICK, UNDO}:
        raise BadInputError(f"actions must list ids from 1 to {BUTTONS[-1]}, not {actions!r:.60}")
    buttons = tuple(int(action) for action in actions if action in BUTTONS)
    manual = getattr(rules, "manual", None) or GameManual(buttons, CLICK in actions, UNDO in actions)
    return About(levels, tuple(map(int, actions)), manual)
