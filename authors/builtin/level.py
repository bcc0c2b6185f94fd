"""What the author knows of one level: the boards it has seen, the rules that fit them, and the twin's facts."""

import json
from collections import Counter
from functools import lru_cache
from typing import Self

from twin.authors.builtin.curiosity import DISCOVERY, NEW_GROUND, PROGRESS, Curiosity
from twin.authors.builtin.learners import Learner
from twin.authors.builtin.learners.bars import BarsLearner, Lines
from twin.authors.builtin.learners.moves import MovesLearner
from twin.authors.builtin.learners.shifts import ShiftsLearner
from twin.authors.builtin.learners.toggles import TogglesLearner
from twin.authors.builtin.objectives import Objective, Objectives
from twin.authors.builtin.progress import Progress
from twin.authors.builtin.questions import Questions
from twin.authors.builtin.rules.bars import at_rest
from twin.authors.builtin.rules.base import Board
from twin.authors.builtin.rules.goals import distance
from twin.authors.builtin.rules.world import World
from twin.authors.builtin.sight import Step, novelties
from twin.frames import CELLS, CLICK, RESET, UNDO, Action
from twin.log import Transition

LEARNERS: dict[str, type[Learner]] = {"moves": MovesLearner, "toggles": TogglesLearner, "shifts": ShiftsLearner}
# Past these, the rules stand and old boards are forgotten, so that an action costs no more in a long level.
LEARNING_ACTIONS, MAX_BOARDS, MAX_STEPS = 1000, 3000, 150
MAX_PROVEN = 3


class Level:
    def __init__(self, opening: Transition, lines: Lines, earlier: Self | None) -> None:
        self.number, self.earlier, self.last, self.actions = opening.level, earlier, opening, 0
        self.first = self.start = self.board = opening.frame.tobytes()
        self.bars = BarsLearner(self.first, lines)
        self.steps: list[Step] = []
        self.edges: dict[Board, dict[Action, Board | None]] = {self.first: {}}
        self.contradictions: Counter[tuple[Board, Action]] = Counter()  # how often a known edge has led elsewhere
        self.just_discovered = False  # by the last action
        self.since_discovery = 0  # actions
        self.worth_repeating: Action | None = None  # an action that is worth taking again at once
        self.learners: dict[str, Learner] = {
            name: learner(self.first, earlier.learners[name] if earlier else None) for name, learner in LEARNERS.items()
        }
        self.curiosity: Curiosity = Curiosity(self.first, earlier.curiosity if earlier else None)
        self.objectives, self.progress = Objectives(self.first), Progress(self.first)
        self.proven: list[Objective] = earlier.proven if earlier else []
        self.refuted: set[Objective] = set()
        self.facts: dict[str, str] = {}
        self.rules: list[str] | None = None  # the facts that `guess` and `questions` stand on
        self._publish()

    @property
    def used(self) -> set[str]:
        """The rule families and the goal form that the facts name."""
        return {name for name, learner in self.learners.items() if learner.params} | set((self.goal or [])[:1])

    def open_objectives(self) -> list[Objective]:
        hunches = [
            objective
            for learner in self.learners.values()
            if learner.params
            for objective in learner.hunches(self.objectives)
        ]
        objectives = dict.fromkeys([*self.proven, *hunches])
        return [
            objective
            for objective in objectives
            if objective in self.objectives.goals and objective not in self.refuted
        ]

    def absorb(self, transition: Transition) -> None:
        self.last, self.actions, self.just_discovered = transition, self.actions + 1, True
        self.worth_repeating = None
        if transition.cleared:
            self._absorb_win(transition)
            return
        frame, before, action = transition.frame.tobytes(), self.board, transition.action
        self.board = self.world.board(frame, before, action)
        if len(self.edges) > MAX_BOARDS:
            self.edges, self.contradictions, self.curiosity = {}, Counter(), Curiosity(self.first, self.curiosity)
        new, lost = self.board not in self.edges, transition.phase == "game_over"
        self.edges.setdefault(self.board, {})
        if action == RESET:
            self.start = self.board
        if action == RESET or ((lost or self.board == self.start != before) and self.bars.ran_out()):
            self.bars.restart(frame)
            return
        if action.id != UNDO or before == self.board:
            self._learn(Step(before, action, self.board, lost), new)
        else:
            self.curiosity.note(self.questions.of(before, action)[0], 0)
        self.bars.observe(frame, self.board != before, refit=self.actions < LEARNING_ACTIONS)
        if self.actions < LEARNING_ACTIONS:
            self.refuted |= {
                objective
                for objective in self.open_objectives()
                if not distance(self.objectives.goals[objective], self.board)
            }
            self._publish()

    def _learn(self, step: Step, new: bool) -> None:
        before, action, after, lost = step
        guess = self.guess(before, action)
        result, expected = None if lost else after, guess.board if guess else before
        gain, tested = self._appraise(step, expected, new), self.questions.tested(before, action)
        for topics in tested:
            self.curiosity.note(topics, gain, lost, novelties(before, self.first))
        if action.id == CLICK:
            self.curiosity.note_click(tested[-1], gain > 0)
        known = self.edges.setdefault(before, {})
        if known.get(action, result) != result:
            self.contradictions[before, action] += 1
        known[action] = result
        self.steps = [*self.steps[-MAX_STEPS:], step]
        for learner in self.learners.values() if self.actions < LEARNING_ACTIONS else ():
            learner.observe(self.steps, result != expected or not (guess is None or guess.sure))

    def _appraise(self, step: Step, expected: Board | None, new: bool) -> float:
        """What the step gained. It also notes what the choice of the next action depends on."""
        before, action, after, lost = step
        gain = 0.0 if lost or after == before else self.curiosity.gain(expected, after, new)
        self.just_discovered = gain > DISCOVERY / 3
        self.since_discovery = 0 if self.just_discovered else self.since_discovery + 1
        advanced = not lost and self.progress.advanced(after)
        self.worth_repeating = action if advanced or (gain > NEW_GROUND and action.id != CLICK) else None
        if after == before and (film := self.last.animation):
            shown = at_rest(film[len(film) // 2].tobytes(), self.world.bars)
            return self.curiosity.stir(shown) if shown != after[:CELLS] else 0
        return max(gain, PROGRESS * advanced)

    def _absorb_win(self, transition: Transition) -> None:
        guess, shown = self.guess(self.board, transition.action), transition.winning_board
        self.curiosity.note_win(self.questions.tested(self.board, transition.action)[-1])
        winning = [] if shown is None else [at_rest(shown.tobytes(), self.world.bars)]
        winning += [guess.board] if guess and guess.board else []
        confirmed = self.objectives.confirmed(winning, self.edges)
        confirmed = [objective for objective in self.open_objectives() if objective in confirmed] or confirmed
        standing = [objective for objective in self.proven if objective not in self.refuted]
        self.proven = list(dict.fromkeys(confirmed + standing))[:MAX_PROVEN]
        self.earlier = None  # or every level would stay in memory

    def _publish(self) -> None:
        goal = self.goal = next(
            (self.objectives.goals[objective] for objective in self.open_objectives() if objective in self.proven), None
        )
        named = {name: learner.params for name, learner in self.learners.items()}
        named |= {"bars": self.bars.bars, "goal": goal}
        facts = {f"{name} {self.number}": json.dumps(params) for name, params in named.items() if params}
        if facts != self.facts or self.rules is None:
            self.facts, self.world = facts, World(self.number, facts.get)
            rules = [facts.get(f"{name} {self.number}", "") for name in LEARNERS]
            if rules != self.rules:
                self.rules, self.guess = rules, lru_cache(4 * MAX_BOARDS)(self.world.guess)
                self.questions = Questions(self.first, self.world, self.guess)
