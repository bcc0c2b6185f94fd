"""The predicting half of the gate: runs a script of first frames and actions, and never sees another frame."""

from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import Any

from twin.contract import TWIN_FAULTS, ContractError, Simulator, State, explain
from twin.frames import Action, as_grid, pack, unpack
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
        self.last_pixels = b""
        self.broken = True  # no state to step from until the next first frame

    def feed(self, cues: Sequence[Cue]) -> dict[str, Any]:
        """Per cue, the digest of the predicted frame and the GOAL and OVER flags; or an error, by index."""
        twin = self.twin
        step, pixels_of, goal_reached, game_over = twin.step, twin.pixels, twin.goal_reached, twin.game_over
        digests, flags, errors, parse_errors = [], [], {}, []
        state, pixels, broken, opened = self.state, self.last_pixels, self.broken, False
        for index, cue in enumerate(cues, len(self.script)):
            flag, digest, parsing = 0, "", False
            try:
                if cue.action.id and not broken:
                    before, action = state, cue.action
                    state = step(before, action)
                    flag = (GOAL if goal_reached(state) else 0) | (OVER if game_over(state) else 0)
                    if not cue.first_frame:
                        previous, pixels = pixels, pixels_of(state)
                        if opened or index % PURITY_STRIDE == 0 or index == 1:
                            check_purity(twin, before, action, previous, pixels)
                opened = False
                if cue.first_frame:
                    parsing, known = True, len(twin.parsed)
                    self.first = state = twin.parse(unpack(cue.first_frame)[0], cue.level)
                    opened = len(twin.parsed) > known  # a first frame that is new, and not a RESET to an old one
                    pixels, broken = pixels_of(state), False
                    _check_hashable(twin, state)
                if not broken:
                    digest = sha256(pixels).hexdigest()[:32]
            except TWIN_FAULTS as error:
                errors[index], broken = explain(error), True
                parse_errors += [index] * parsing
            digests.append(digest)
            flags.append(flag)
        self.script += cues
        self.state, self.last_pixels, self.broken = state, pixels, broken
        return {"digests": digests, "flags": flags, "errors": errors, "parse_errors": parse_errors}

    def frames(self, indices: Iterable[int]) -> dict[int, str]:
        """The predicted frames at some entries, made again, since keeping them all would cost 4 KB an action."""
        wanted, frames = set(indices), {}
        starts = [index for index, cue in enumerate(self.script) if cue.first_frame]
        for start, end in zip(starts, [*starts[1:], len(self.script)], strict=True):
            if inside := wanted.intersection(range(start, end)):
                for index, (_, _, state) in enumerate(walk(self.twin, self.script[start : max(inside) + 1]), start):
                    if index in inside:
                        frames[index] = pack([self.twin.render(state)])
        return frames

    def predict(self, actions: Iterable[Action]) -> dict[str, Any]:
        """What would follow the script, as far as the twin gets without a fault."""
        twin, state, steps = self.twin, self.state, []
        try:
            for action in actions:
                state = twin.step(state, action) if action.id else self.first
                frame = pack([as_grid(twin.render(state))])
                steps.append([frame, bool(twin.goal_reached(state)), bool(twin.game_over(state))])
        except TWIN_FAULTS as error:
            return {"steps": steps, "fault": explain(error)}
        return {"steps": steps, "fault": None}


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
