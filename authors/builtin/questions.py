"""What each action would put to the test on a board, under one set of rules."""

from collections.abc import Callable
from functools import lru_cache

from twin.authors.builtin.rules.base import Board, Guess
from twin.authors.builtin.rules.moves import EDGE, GO, PUSH, STOP, Moves, digits
from twin.authors.builtin.rules.sprites import runs_of
from twin.authors.builtin.rules.world import World
from twin.authors.builtin.sight import Question, Topics, clicks
from twin.frames import CLICK, COLOURS, SIZE, UNDO, Action
from twin.kit import art

FEW = 4  # a colour that fills more tiles than this is terrain, and promises less
NO_COLOURS = {EDGE: 10_000, PUSH: 9}  # what else can be touched, and as how many tiles it counts
RUNS_A_UNIT = 10
CACHED_BOARDS = 3000

clicks_on = lru_cache(CACHED_BOARDS // 10)(clicks)


class Questions:
    def __init__(self, first: Board, world: World, guess: Callable[[Board, Action], Guess | None]) -> None:
        self.first, self.guess = first, guess
        self.moves = next((rule for rule in world.rules if isinstance(rule, Moves)), None)
        looks = [body["looks"][0] for body in self.moves.bodies.values()] if self.moves else []
        tile = max((art(look).size for look in looks), default=1)
        self.tiles = {f"{colour:x}": first.count(colour) / tile for colour in range(COLOURS)} | NO_COLOURS
        met = [seen for who, seen in self.moves.outcomes.items() if who != "cargo"] if self.moves else []
        crossed = {colour for seen in met for colours in seen if seen[colours] == GO for colour in colours}
        stops = {"".join(sorted(set(colours) - crossed)) for seen in met for colours in seen if seen[colours] == STOP}
        self.blockers = sorted(filter(None, stops), key=lambda colours: (len(colours), colours))
        self.weight = 1 + sum(len(runs_of(look)) for look in looks) // RUNS_A_UNIT  # what a prediction costs
        self.of = lru_cache(5 * CACHED_BOARDS)(self._of)

    def spots(self, board: Board) -> tuple[tuple[int, int], ...]:
        return tuple(body.place[1:] for body in self.moves.scene(board)[0]) if self.moves else ()

    def tested(self, board: Board, action: Action) -> list[Topics]:
        """A click that a rule predicts is still a click on something."""
        on_thing = clicks_on(board, self.first).get(action) if action.id == CLICK else None
        return list(dict.fromkeys(question[0] for question in (self.of(board, action), on_thing) if question))

    def _of(self, board: Board, action: Action) -> Question:
        if guess := self.guess(board, action):
            kind, *rest = guess.topics
            if not isinstance(kind, tuple):
                return guess.topics, 0.2 if guess.sure else 1.0
            stopped = guess.sure and guess.board == board
            blockers = (colours for colours in self.blockers if stopped and set(colours) <= set(kind[1]))
            colour, promise = self._rarest(next(blockers, kind[1]))
            promise *= 0.3 if stopped else 1
            return (("touch", colour), *rest), promise if guess.sure else max(promise, 0.2)
        if action.id == CLICK:
            return clicks_on(board, self.first).get(action, (("click", action), 0.1))
        if action.id == UNDO or not (self.moves and self.spots(board)):
            return (("button", action.id),), 0.002 if action.id == UNDO else 1.5
        return self._press(self.moves, board, action)

    def _rarest(self, colours: str) -> tuple[str, float]:
        colour = min(colours or EDGE, key=self.tiles.__getitem__)
        return colour, min(FEW / max(self.tiles[colour], 1), 1) ** 1.5 + 0.001

    def _press(self, moves: Moves, board: Board, action: Action) -> Question:
        """A button that moves nothing may act on what a body stands on or beside."""
        bodies, _, stage = moves.scene(board)
        places = [body.place for body in bodies]
        runs = [stage[y * SIZE + x + at :][: len(run)] for look, y, x in places for at, run in runs_of(look)]
        under, promise = self._rarest(digits(b"".join(runs)))
        around = "".join(contact.touched for arrow in range(1, 5) for contact in moves.contacts(board, Action(arrow)))
        beside, nearby = self._rarest(around)
        context = ("on", under) if promise >= nearby else ("beside", beside)
        return (("button", action.id), context, tuple(places), hash(stage)), max(promise, nearby / 2, 0.15)
