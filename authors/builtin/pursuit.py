"""Routes, and the search for one that reaches a goal."""

import heapq
import math
from itertools import count
from typing import NamedTuple

from twin.authors.builtin.level import Level
from twin.authors.builtin.objectives import Objective
from twin.authors.builtin.rules.base import Board, Params
from twin.authors.builtin.rules.goals import distance
from twin.frames import CLICK, RESET, UNDO, Action

DOUBT = 2  # the price in actions of relying on a guess
DANGER = 12  # and of an action like one that lost the game
RESET_COST = 5
GREED = 2  # how much more the distance left counts than the actions spent
# Search is budgeted in predictions and not in seconds, so that a run does not depend on the machine.
EFFORT_A_LEVEL, EFFORT_AN_ACTION, EFFORT_A_SEARCH = 40_000, 100, 20_000
HUNCH_SHARE = 6  # a goal that has never won gets this much less


class Leg(NamedTuple):
    """The last action of a route, and the board that it should lead to."""

    before: "Leg | None"
    action: Action
    board: Board | None

    def unwound(self) -> list["Leg"]:
        legs = [self]
        while legs[-1].before:
            legs.append(legs[-1].before)
        return legs[::-1]


class Route(NamedTuple):
    legs: list[Leg]
    why: str
    for_goal: bool = False


def roots(level: Level) -> list[tuple[float, Leg | None, Board]]:
    """Where a route can begin, and at what cost."""
    here: list[tuple[float, Leg | None, Board]] = [(0, None, level.board)]
    if level.last.starts or level.board == level.start:
        return here
    return [*here, (RESET_COST, Leg(None, RESET, level.start), level.start)]


def controls(level: Level) -> list[Action]:
    """The buttons, and the clicks that a rule predicts."""
    available = level.last.available
    buttons = [Action(button) for button in available if button not in (0, CLICK, UNDO)]
    return buttons + [click for rule in level.world.rules for click in rule.clicks if CLICK in available]


def outlook(level: Level, board: Board, action: Action) -> tuple[Board | None, float]:
    """The board that an action has led to, or should, and the price of counting on it."""
    if action in (known := level.edges.get(board, {})):
        return known[action], 1 + DOUBT * level.contradictions[board, action]
    if not (guess := level.guess(board, action)):
        return None, 0
    return guess.board, (1.1 if guess.sure else 1 + DOUBT) + DANGER * level.curiosity.danger(guess.topics)


class Pursuit:
    def __init__(self, level: Level) -> None:
        self.level, self.effort = level, 0
        self.nearest: dict[str, float] = {}
        self.failed: dict[Objective, tuple[object, int]] = {}

    def route(self) -> Route | None:
        for objective in self.level.open_objectives() if self.level.world.rules else ():
            if legs := self._pursue(objective):
                return Route(legs, f"{objective[0]} ({objective[1]:x}, {objective[2]:x})", for_goal=True)
        return None

    def _pursue(self, objective: Objective) -> list[Leg]:
        """A failed search is tried again only after the rules have changed, or some actions later."""
        level, goal, spent = self.level, self.level.objectives.goals[objective], self.effort
        rules, retry_at = self.failed.get(objective, (None, 0))
        if rules is level.rules and level.actions < retry_at:
            return []
        budget = min((EFFORT_A_LEVEL + EFFORT_AN_ACTION * level.actions - spent) // 2, EFFORT_A_SEARCH)
        legs = self._solved(goal)
        if legs is None:
            proven = objective in level.proven or any(
                objective[0] == won[0] and won not in level.open_objectives() for won in level.proven
            )
            legs = self._search(goal, budget if proven else budget // HUNCH_SHARE, proven)
        if not legs:
            self.failed[objective] = level.rules, level.actions + 5 + (self.effort - spent) // EFFORT_AN_ACTION
        return legs

    def _solved(self, goal: Params) -> list[Leg] | None:
        """By a family's own solver. The plan ends before any step that the log has shown to go otherwise."""
        level, board, legs = self.level, self.level.board, list[Leg]()
        plans = (learner.solve(board, goal) for learner in level.learners.values() if learner.params)
        if (plan := next((plan for plan in plans if plan is not None), None)) is None:
            return None
        for action in plan:
            after = outlook(level, board, action)[0]
            if not after or after == board or (len(legs) + 1 == len(plan) and after in level.edges):
                return []
            legs.append(Leg(None, action, board := after))
        return legs

    def _search(self, goal: Params, budget: int, proven: bool) -> list[Leg]:
        """A proven goal is worth a RESET, and failing all else, a route that gets closer than any before."""
        level, order, actions = self.level, count(), controls(self.level)
        queue = [(cost, next(order), cost, leg, board) for cost, leg, board in roots(level)[: 1 + proven]]
        reached, limit = {hash(level.board)}, self.effort + budget
        closest, least = None, min(distance(goal, level.board), self.nearest.get(str(goal), math.inf)) - 1
        while queue and self.effort < limit:
            _, _, cost, leg, board = heapq.heappop(queue)
            for action in dict.fromkeys([*actions, *level.edges.get(board, ())]):
                self.effort += level.questions.weight
                after, price = outlook(level, board, action)
                if after is None or hash(after) in reached:
                    continue
                reached.add(hash(after))
                onward, spent = Leg(leg, action, after), cost + price
                if not (left := distance(goal, after)):
                    return onward.unwound()
                if proven and left < least:
                    closest, least = onward, left
                heapq.heappush(queue, (spent + GREED * left, next(order), spent, onward, after))
        self.nearest[str(goal)] = least + 1 - bool(closest)
        return closest.unwound() if closest else []
