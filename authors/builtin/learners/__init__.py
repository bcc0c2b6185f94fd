"""One learner per rule family. Each fits its family's parameters to a level's steps."""

from collections.abc import Sequence
from typing import Self

from twin.authors.builtin.objectives import Objective, Objectives
from twin.authors.builtin.rules.base import Board, Params
from twin.authors.builtin.sight import Step
from twin.frames import Action


class Learner:
    params: Params = None  # empty while there is no rule

    def __init__(self, first: Board, earlier: Self | None) -> None:
        """Starts a level from its first board and what the level before taught."""

    def observe(self, steps: Sequence[Step], surprised: bool) -> None:
        """Takes in the last step. `surprised` says that the rules as they stood mispredicted it."""
        raise NotImplementedError

    def hunches(self, objectives: Objectives) -> list[Objective]:
        """The goals that a person would try first, given what the rule moves or changes."""
        raise NotImplementedError

    def solve(self, board: Board, goal: Params) -> list[Action] | None:
        """A plan, which is empty if there is none; or None to leave this goal to the general search."""
        return None
