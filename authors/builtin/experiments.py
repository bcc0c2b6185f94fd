"""With no route to a goal: the untried action that should teach most for the actions that it takes to get there."""

import heapq
from collections import Counter
from collections.abc import Iterator
from itertools import count
from random import Random

import numpy as np

from twin.authors.builtin.curiosity import FRESH, WIN
from twin.authors.builtin.level import Level
from twin.authors.builtin.pursuit import Leg, Route, controls, outlook, roots
from twin.authors.builtin.questions import clicks_on
from twin.authors.builtin.rules.base import Board, grid_of
from twin.authors.builtin.sight import RIM, SPECK, Topics, novelties
from twin.frames import CLICK, RESET, SIZE, UNDO, Action

PATIENCE = 8  # an experiment this many actions away must promise twice what one at hand does
WORTH_AFTER_RESET = 0.5  # the share of its worth that an experiment keeps if it needs a RESET
SETTLING = 20  # and less, for so many actions after a discovery, whose effects may be slow
REVISIT_WORTH = 0.02  # the interest of going back to something rare, in case hidden state has changed
CAUTION = 5  # how much a lost game puts off the like
SEED_SWAY = 0.15  # how far the seed sways an experiment's worth
LEAST_WORTH = 1e-4  # below this worth, chance does as well
RESET_CHANCE = 0.03  # the chance that a wandering step starts the level again
# Each action earns the right to weigh so many others. What is saved pays for a far search.
EFFORT_AN_ACTION, MAX_SAVINGS = 1500, 60_000


class Experiments:
    def __init__(self, level: Level, random: Random) -> None:
        self.level, self.random = level, random
        self.savings, self.chosen_at = MAX_SAVINGS, level.actions
        self.target: Topics = ()
        self.due = 0  # when the latest experiment should have been made
        self.missed: Counter[Topics] = Counter()  # how often the way to one of a kind has gone wrong

    def route(self) -> Route:
        level, kind = self.level, self.target[:1]
        self.missed[kind] = self.missed[kind] + 1 if level.actions < self.due else 0
        self.savings = min(self.savings + EFFORT_AN_ACTION * (level.actions - self.chosen_at), MAX_SAVINGS)
        best = self._best(floor=self.savings // 2)
        route = Route(best.unwound(), f"try {best.action}") if best else self.wander()
        self.chosen_at, self.due = level.actions, level.actions + len(route.legs)
        return route

    def _best(self, floor: int) -> Leg | None:
        level, order, actions = self.level, count(), controls(self.level)
        afresh = WORTH_AFTER_RESET * min(level.since_discovery / SETTLING, 1) ** 2
        queue = [(cost, next(order), afresh if leg else 1, leg, board) for cost, leg, board in roots(level)]
        reached, imagined = set[Board](), set[Topics]()
        best, best_worth, hope = None, LEAST_WORTH, FRESH * (WIN if level.curiosity.winning else 1)
        while queue and self.savings >= floor and hope / (queue[0][0] + PATIENCE) > best_worth:
            cost, _, share, leg, board = heapq.heappop(queue)
            if board in reached:
                continue
            reached.add(board)
            for action, topics, interest in self._options(board, actions):
                self.savings -= 1
                worth = share * interest / (cost + PATIENCE) * (1 + SEED_SWAY * self.random.random())
                if (
                    worth > best_worth
                    and (worth := worth / (1 + bool(leg) * self.missed[topics[:1]] ** 2)) > best_worth
                ):
                    best, best_worth, self.target = Leg(leg, action, outlook(level, board, action)[0]), worth, topics
            for action in dict.fromkeys([*level.edges.get(board, ()), *actions]):
                self.savings -= level.questions.weight
                after, price = outlook(level, board, action)
                if after and after not in reached and (after in level.edges or self._widens(board, action, imagined)):
                    heapq.heappush(queue, (cost + price, next(order), share, Leg(leg, action, after), after))
        return best

    def _widens(self, board: Board, action: Action, imagined: set[Topics]) -> bool:
        """Search goes on from an unseen board only if a sure move leads there, and it has not been reached before."""
        guess = self.level.guess(board, action)
        if not guess or not guess.sure or guess.topics in imagined or action.id == CLICK:
            return False
        imagined.add(guess.topics)
        return True

    def _options(self, board: Board, actions: list[Action]) -> Iterator[tuple[Action, Topics, float]]:
        level, curiosity, last = self.level, self.level.curiosity, self.level.last
        known, present = level.edges.get(board, {}), novelties(board, level.first) if board in level.edges else ()
        worth_repeating = level.worth_repeating if board == level.board else None
        for action in [*actions, Action(UNDO)] if UNDO in last.available else actions:
            if action not in known:
                topics, promise = level.questions.of(board, action)
                interest = curiosity.interest(topics, present)
                if (guess := level.guess(board, action)) and guess.sure:
                    stale = guess.board in level.edges and guess.board != board
                    interest *= 0.01 if not guess.board else 0.1 if stale else 1
                elif guess and guess.board:
                    interest = max(interest, 1)
                elif action == worth_repeating or (
                    not guess and action.id != UNDO and topics[:1] not in curiosity.record
                ):
                    interest, promise = FRESH * WIN, 1
                yield action, topics, promise * interest / (1 + CAUTION * curiosity.danger(topics))
            elif level.questions.moves and known[action] not in (None, board):
                topics, promise = level.questions.of(board, action)
                yield (
                    action,
                    topics,
                    REVISIT_WORTH * (promise / max(curiosity.record.get(topics[:2], (1, 0))[0], 1)) ** 2,
                )
        if CLICK in last.available and board in level.edges:
            faith = curiosity.faith() if len(last.available) > 1 + (UNDO in last.available) else 1
            for action, (topics, promise) in clicks_on(board, level.first).items():
                if action not in known and action not in actions:
                    reach = abs(action.x - last.action.x) + abs(action.y - last.action.y) if last.action.x else 0
                    interest = faith * curiosity.faith(topics) * promise * curiosity.interest(topics, present)
                    yield action, topics, (FRESH if action == worth_repeating else interest) / (1 + reach / SIZE)

    def wander(self) -> Route:
        """All that can be seen has been tried, so what is left to find is hidden. Clicks favour rare colours."""
        level, random = self.level, self.random
        action = Action(random.choice([button for button in level.last.available if button not in (0, UNDO)] or [UNDO]))
        if action.id == CLICK:
            shares = np.bincount(cells := grid_of(level.board)[RIM:-RIM, RIM:-RIM].ravel())
            [cell] = random.choices(range(len(cells)), (1 / np.maximum(shares, SPECK * 4)[cells] ** 1.5).tolist())
            action = Action(CLICK, *(RIM + along for along in divmod(cell, SIZE - 2 * RIM)[::-1]))
        stuck = level.board != level.start and not level.last.starts and random.random() < RESET_CHANCE
        return Route([Leg(None, RESET if stuck else action, None)], "wander")
