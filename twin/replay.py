"""The predicting half of the gate: runs a script of first frames and actions, and never sees another frame."""

from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import count
from typing import Any

from twin.contract import TWIN_FAULTS, ContractError, Simulator, State, explain, grid_of
from twin.frames import Action, as_grid, pack
from twin.looks import looks
from twin.patches import patched
from twin.script import Cue, walk

GOAL, OVER = 1, 2
PURITY_STRIDE = 32


class Replay:
    """A twin's way through a script, which can be extended."""

    def __init__(self, twin: Simulator) -> None:
        self.twin = twin
        self.script: list[Cue] = []
        self.state: State = None
        self.first: State = None  # the state that RESET is expected to bring back
        self.began = 0  # the entry at which this attempt began
        self.last_pixels = b""  # as the twin drew them, with no patches
        self.last_flag = 0

    def feed(self, cues: Sequence[Cue]) -> dict[str, Any]:
        """Per cue, the digest of the predicted frame and the GOAL and OVER flags; or an error, by index."""
        reply: dict[str, Any] = {"digests": [], "flags": [], "errors": {}, "parse_errors": []}
        start = len(self.script)
        self.script += cues
        while (index := start + len(reply["digests"])) < len(self.script):
            try:
                self._predict_from(index, reply["digests"], reply["flags"])
            except TWIN_FAULTS as error:
                index = start + len(reply["digests"])
                reply["errors"][index] = explain(error)
                if self.script[index].first_frame and not self._step_fails(self.script[index]):
                    reply["parse_errors"].append(index)
                reply["digests"].append("")
                reply["flags"].append(0)
                self.state = None  # there is none to step from until the next first frame
        return reply

    def _predict_from(self, start: int, digests: list[str], flags: list[int]) -> None:
        twin, cues = self.twin, self.script[start:]
        pixels_of, goal_reached, game_over = twin.pixels, twin.goal_reached, twin.game_over
        opened, parsed = False, len(twin.parsed)
        for index, cue, (before, stepped, state) in zip(count(start), cues, walk(twin, cues, self.state)):
            flag = 0
            if stepped is not None:
                flag = (GOAL if goal_reached(stepped) else 0) | (OVER if game_over(stepped) else 0)
            if state is None:
                digests.append("")
                flags.append(0)
                continue
            pixels = pixels_of(state)
            if cue.first_frame:
                _check_hashable(twin, state)
                self.first, self.began = state, index
                opened, parsed = len(twin.parsed) > parsed, len(twin.parsed)  # a new first frame, and not an old one
            elif opened or index % PURITY_STRIDE == 0 or index == 1:
                check_purity(twin, before, cue.action, self.last_pixels, pixels)
                opened = False
            self.state, self.last_pixels, self.last_flag = state, pixels, flag
            digests.append(_digest(patched(pixels, index, self.began)))
            flags.append(flag)

    def _step_fails(self, cue: Cue) -> bool:
        """Whether a fault on a first frame came from the action that led to it."""
        try:
            for _, stepped, _ in walk(self.twin, [Cue(cue.action)], self.state):
                if stepped is not None:
                    self.twin.goal_reached(stepped)
                    self.twin.game_over(stepped)
        except TWIN_FAULTS:
            return True
        return False

    def last_again(self) -> dict[str, Any]:
        """As `feed` answered for the last cue, under the patches that there are now."""
        digest = _digest(patched(self.last_pixels, len(self.script) - 1, self.began))
        return {"digests": [digest], "flags": [self.last_flag], "errors": {}, "parse_errors": []}

    def frames(self, indices: Iterable[int]) -> dict[int, str]:
        """The predicted frames at some entries, made again, since keeping them all would cost 4 KB an action."""
        wanted, frames, level = set(indices), {}, looks.level
        starts = [index for index, cue in enumerate(self.script) if cue.first_frame]
        for start, end in zip(starts, [*starts[1:], len(self.script)], strict=True):
            if inside := wanted.intersection(range(start, end)):
                for index, (_, _, state) in enumerate(walk(self.twin, self.script[start : max(inside) + 1]), start):
                    if index in inside:
                        frames[index] = pack([grid_of(patched(self.twin.pixels(state), index, start))])
        looks.level = level
        return frames

    def predict(self, actions: Iterable[Action]) -> dict[str, Any]:
        """What would follow the script, as far as the twin gets without a fault."""
        twin, state, began, steps = self.twin, self.state, self.began, []
        try:
            for index, action in enumerate(actions, len(self.script)):
                state, began = (twin.step(state, action), began) if action.id else (self.first, index)
                frame = pack([as_grid(grid_of(patched(twin.pixels(state), index, began)))])
                steps.append([frame, bool(twin.goal_reached(state)), bool(twin.game_over(state))])
        except TWIN_FAULTS as error:
            return {"steps": steps, "fault": explain(error)}
        return {"steps": steps, "fault": None}


def _digest(pixels: bytes) -> str:
    return sha256(pixels).hexdigest()[:32]


def check_purity(twin: Simulator, before: State, action: Action, before_pixels: bytes, after_pixels: bytes) -> None:
    """Search branches from old states, so a twin that cannot repeat a step would be planned in wrongly."""
    if twin.pixels(before) != before_pixels:
        raise ContractError("a state looks different after step: step must not change its input, globals or chance")
    again = twin.step(before, action)
    if twin.pixels(again) != after_pixels:
        raise ContractError("the same state and action gave two results: step must not use globals or chance")
    _check_hashable(twin, again)


def _check_hashable(twin: Simulator, state: State) -> None:
    key = twin.hooks["key"](state) if "key" in twin.hooks else state
    try:
        hash(key)
    except TypeError as error:
        advice = "use tuples, frozensets and bytes, and keep a level's arrays in a Const"
        raise ContractError(f"states, or their keys, must be hashable ({error}): {advice}") from None
