"""The twin's contract: the rules predict, and two tables in the facts hold what they get wrong."""

import json
from collections.abc import Callable
from hashlib import blake2b
from typing import Any, NamedTuple
from zlib import crc32

from twin.authors.builtin.rules.bars import Bar, at_rest
from twin.authors.builtin.rules.base import Board, Guess, Rule, grid_of
from twin.authors.builtin.rules.families import FAMILIES
from twin.authors.builtin.rules.goals import distance
from twin.frames import CELLS, Action, Grid, unpack
from twin.kit import facts

WON = "won"


class World:
    """One level's rules, as the facts give them."""

    def __init__(self, level: int, fact: Callable[[str], Any]) -> None:
        def params(name: str) -> Any:
            return json.loads(fact(f"{name} {level}") or "null")

        self.level, self.fact, self.goal = level, fact, params("goal")
        self.bars = [Bar(*bar) for bar in params("bars") or ()]
        self.rules: list[Rule] = [family(given) for name, family in FAMILIES.items() if (given := params(name))]

    def guess(self, board: Board, action: Action) -> Guess | None:
        for rule in self.rules:
            if guess := rule.guess(board, action):
                return guess
        return None

    def by_rule(self, board: Board, action: Action) -> Board:
        guess = self.guess(board, action)
        return (guess.board or board if guess else board)[:CELLS]

    def board(self, frame: bytes, before: Board, action: Action) -> Board:
        seen = at_rest(frame, self.bars)
        return seen + b"".join(rule.note(before, action, seen) for rule in self.rules if action.id)

    def seen_key(self, board: Board, action: Action) -> str:
        return f"seen {self.level} {crc32(board):x} {action}"


class State(NamedTuple):
    world: World
    frame: bytes
    board: Board
    path: str  # names the first frame and every action since
    spent: int = 0
    won: bool = False


def begin(world: World, frame: bytes) -> State:
    return State(world, frame, at_rest(frame, world.bars), _path(world.level, frame))


def parse(grid: Grid, level: int) -> State:
    return begin(World(level, facts.get), grid.tobytes())


def step(state: State, action: Action) -> State:
    """The memorised facts overrule: "seen" for a board and an action, and "path" for one exact run of actions."""
    world, path = state.world, _path(state.path, repr(tuple(action)).encode())
    seen = world.fact(world.seen_key(state.board, action))
    board = world.by_rule(state.board, action) if seen is None else _patched(state.board, seen)
    canvas, charged = bytearray(board), board != state.board[:CELLS] or all(bar.idle for bar in world.bars)
    for bar in world.bars:
        line = state.frame[bar.cells]
        canvas[bar.cells] = bar.drained(line, state.spent) if charged else line
    frame, correction = bytes(canvas), world.fact(path)
    if correction and correction != WON:
        frame = _patched(frame, correction)
    board = world.board(frame, state.board, action)
    return State(world, frame, board, path, state.spent + charged, correction == WON)


def render(state: State) -> Grid:
    return grid_of(state.frame)


def key(state: State) -> Board:
    return state.board


def goal_reached(state: State) -> bool:
    return state.won or (state.world.goal is not None and not distance(state.world.goal, state.board))


def _path(before: object, then: bytes) -> str:
    return "path " + blake2b(f"{before} ".encode() + then, digest_size=8).hexdigest()


def _patched(cells: bytes, patch: str) -> bytes:
    return (grid_of(cells) ^ unpack(patch)[0]).tobytes()
