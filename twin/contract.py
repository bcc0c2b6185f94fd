"""Loads a twin's source and gives both forms of the contract one shape. This runs only inside a sandbox."""

import inspect
import linecache
import sys
import traceback
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from twin.frames import SIZE, Action, Grid, as_grid
from twin.looks import looks

FILENAME = "twin.py"
OPTIONAL = (
    "goal_reached", "game_over", "reset", "actions", "key", "resource", "heuristic", "solve", "learn", "describe",
)  # fmt: skip
TWIN_FAULTS = (Exception, SystemExit)

type State = Any
type Hook = Callable[..., Any]


class ContractError(Exception):
    """The twin breaks the contract."""


class Simulator:
    """A twin's functions. The state of a twin without `parse` is its grid, held as bytes so that it hashes."""

    def __init__(self, source: str) -> None:
        module = sys.modules["twin_source"] = ModuleType("twin_source")  # dataclasses look their module up
        self.namespace = vars(module)
        run_source(source, FILENAME, self.namespace)
        if not callable(self.namespace.get("step")):
            raise ContractError("the twin must define step(state, action)")
        if ("parse" in self.namespace) != ("render" in self.namespace):
            raise ContractError("parse(grid, level) and render(state) go together: define both or neither")
        self.on_grids = "parse" not in self.namespace
        self.hooks: dict[str, Hook] = {
            name: self.adapt(self.namespace[name]) for name in OPTIONAL if callable(self.namespace.get(name))
        }
        if self.on_grids:
            self.hooks.pop("reset", None)  # a grid holds nothing that the first frame does not show
        self.step: Hook = self._step_grid if self.on_grids else self.namespace["step"]
        self.goal_reached = self.hooks.get("goal_reached", _never)
        self.game_over = self.hooks.get("game_over", _never)
        self.parsed: dict[tuple[bytes, int], State] = {}

    def adapt(self, function: Hook) -> Hook:
        """Makes a function of the twin's own kind of state take the harness's."""
        if self.on_grids:
            return lambda state, *rest: function(self.own(state), *rest)
        return function

    def call(self, hook: str, *arguments: Any) -> Any:
        """Calls a hook with as many of the arguments as it takes."""
        return self.hooks[hook](*arguments[: len(inspect.signature(self.namespace[hook]).parameters)])

    def own(self, state: State) -> State:
        """A state as the twin's functions see it."""
        return grid_of(state).copy() if self.on_grids else state

    def parse(self, grid: Grid, level: int) -> State:
        """Equal first frames give the very same state, so that states hashed by identity compare across a RESET."""
        seen, looks.level = (grid.tobytes(), level), level
        if seen not in self.parsed:
            self.parsed[seen] = seen[0] if self.on_grids else self.namespace["parse"](grid.copy(), level)
        return self.parsed[seen]

    def begin(self, grid: Grid, level: int, abandoned: State = None) -> State:
        """The state of a first frame. After RESET, `abandoned` is the state in which the last attempt ended."""
        if abandoned is None or "reset" not in self.hooks:
            return self.parse(grid, level)
        looks.level = level
        return self._reset(abandoned, grid)

    def after_reset(self, state: State, first: State) -> State:
        """Where RESET would lead from a state, if it shows the frame of `first`, this attempt's first state, again."""
        return self._reset(state, self.render(first)) if "reset" in self.hooks else first

    def _reset(self, state: State, grid: Grid) -> State:
        if (after := self.call("reset", state, grid.copy())) is None:
            raise ContractError("reset(state[, grid]) must return the state after RESET")
        return after

    def pixels(self, state: State) -> bytes:
        if self.on_grids:
            return bytes(state)
        was_readable, looks.readable = looks.readable, True
        try:
            return _pixels(self.namespace["render"](state), "render")
        finally:
            looks.readable = was_readable

    def render(self, state: State) -> Grid:
        return grid_of(self.pixels(state))

    def _step_grid(self, state: bytes, action: Action) -> bytes:
        return _pixels(self.namespace["step"](grid_of(state).copy(), action), "step")


def grid_of(pixels: bytes) -> Grid:
    return np.ndarray((SIZE, SIZE), np.int8, pixels)


def _pixels(grid: Any, function: str) -> bytes:
    if type(grid) is np.ndarray and grid.dtype == np.int8 and grid.shape == (SIZE, SIZE):
        return grid.tobytes()  # a colour out of range can only fail the comparison, so it is checked there
    if looks.tracer:  # its markers are not colours
        return np.asarray(grid).astype(np.int8).tobytes()
    try:
        return as_grid(grid).tobytes()
    except ValueError as error:
        raise ContractError(f"{function} returned no frame: {error}") from None


def _never(_state: State) -> bool:
    return False


def run_source(source: str, filename: str, namespace: dict[str, Any]) -> None:
    linecache.cache[filename] = len(source), None, source.splitlines(keepends=True), filename
    exec(compile(source, filename, "exec", dont_inherit=True), namespace)


def explain(error: BaseException) -> str:
    """A traceback cut down to the author's own lines."""
    own = [line for line in traceback.extract_tb(error.__traceback__) if line.filename in (FILENAME, "scratch.py")]
    lines = [f"  {line.filename} line {line.lineno}, in {line.name}: {(line.line or '')[:200]}" for line in own[-4:]]
    return "\n".join(["".join(traceback.format_exception_only(error)).strip()[:600], *lines])
