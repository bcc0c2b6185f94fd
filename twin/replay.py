"""The predicting half of the gate: runs a script of first frames and actions, and never sees another frame."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import chain, count
from typing import Any

from twin.contract import TWIN_FAULTS, ContractError, Simulator, State, explain, grid_of
from twin.dice import dice, picks_of
from twin.frames import Action, as_grid, pack
from twin.looks import looks
from twin.outcomes import outcomes
from twin.patches import patched
from twin.script import Cue, Trail, advance, walk

GOAL, OVER = 1, 2
PURITY_STRIDE = 32
UNDRAWN = "the draws on record for this step are not those that it makes"


class Replay:
    """A twin's way through a script, which can be extended."""

    def __init__(self, twin: Simulator) -> None:
        self.twin = twin
        self.trail = Trail(twin)
        self.script = self.trail.script
        self.first: State = None  # this attempt's first state
        self.began = 0  # the entry at which this attempt began
        self.last_pixels = b""  # as the twin drew them, with no patches
        self.last_flag = 0

    def feed(self, cues: Sequence[Cue], start: int | None = None) -> dict[str, Any]:
        """Per cue, the digest of the predicted frame and the GOAL and OVER flags; or an error, by index."""
        reply: dict[str, Any] = {"digests": [], "flags": [], "errors": {}, "parse_errors": []}
        end, start = len(self.script), self.trail.take(cues, start)
        if start < end:
            self._take_up(start - 1)
        while (index := start + len(reply["digests"])) < len(self.script):
            try:
                self._predict_from(index, reply["digests"], reply["flags"])
            except TWIN_FAULTS as error:
                index = start + len(reply["digests"])
                reply["errors"][index] = explain(error)
                if self.script[index].first_frame and not self._step_fails(index):
                    reply["parse_errors"].append(index)
                reply["digests"].append("")
                reply["flags"].append(0)
                self.trail.lose_track(index)
        return reply

    def _take_up(self, index: int) -> None:
        """Goes on from an earlier entry."""
        self.began = self.trail.began(index)
        self.first = self.trail.state_at(self.began)
        if self.trail.state is not None:
            self.last_pixels = self.twin.pixels(self.trail.state)

    def _predict_from(self, start: int, digests: list[str], flags: list[int]) -> None:
        twin, trail, cues = self.twin, self.trail, self.script[start:]
        pixels_of, goal_reached, game_over = twin.pixels, twin.goal_reached, twin.game_over
        opened, parsed = False, len(twin.parsed)
        for index, cue, (before, stepped, state) in zip(count(start), cues, trail.passages(start)):
            flag = 0
            if (trail.rolls or cue.picks) and before is not None and picks_of(trail.rolls) != cue.picks:
                raise ContractError(UNDRAWN)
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
                check_purity(twin, before, cue, self.last_pixels, pixels)
                opened = False
            self.last_pixels, self.last_flag = pixels, flag
            digests.append(_digest(patched(pixels, index, self.began)))
            flags.append(flag)

    def _step_fails(self, index: int) -> bool:
        """Whether a fault on a first frame came from the action that led to it."""
        cue = self.script[index]._replace(first_frame=None)
        try:
            stepped, _, rolls = advance(self.twin, self.trail.state_at(index - 1) if index else None, cue)
            if stepped is None:
                return False
            self.twin.goal_reached(stepped)
            self.twin.game_over(stepped)
            return picks_of(rolls) != cue.picks
        except TWIN_FAULTS:
            return True
        finally:
            looks.level = cue.level

    def last_again(self) -> dict[str, Any]:
        """As `feed` answered for the last cue, under the patches that there are now."""
        digest = _digest(patched(self.last_pixels, len(self.script) - 1, self.began))
        return {"digests": [digest], "flags": [self.last_flag], "errors": {}, "parse_errors": []}

    def frames(self, indices: Iterable[int]) -> dict[int, str]:
        """The predicted frames at some entries, made again, since keeping them all would cost 4 KB an action."""
        frames, level = {}, looks.level
        attempts: dict[int, set[int]] = defaultdict(set)
        for index in indices:
            if 0 <= index < len(self.script):
                attempts[self.trail.began(index)].add(index)
        for start, wanted in attempts.items():
            first = self.trail.state_at(start)
            later = (passage.state for passage in walk(self.twin, self.script[start + 1 : max(wanted) + 1], first))
            for index, state in enumerate(chain([first], later), start):
                if index in wanted:
                    frames[index] = pack([grid_of(patched(self.twin.pixels(state), index, start))])
        looks.level = level
        return frames

    def predict(self, actions: Iterable[Action]) -> dict[str, Any]:
        """What would follow the script, up to a fault or the first step that draws.

        Of such a step: its likeliest frame, whether it may win, whether it must lose, and the digest of each frame.
        """
        twin, state, first, began, steps = self.twin, self.trail.state, self.first, self.began, []
        try:
            for index, action in enumerate(actions, len(self.script)):
                if action.id:
                    dice.drew = False
                    states = [after for _, after in outcomes(twin, state, action)]
                    state, drew = states[0], dice.drew
                else:
                    state = first = twin.after_reset(state, first)
                    states, drew, began = [state], False, index
                shown = [patched(twin.pixels(after), index, began) for after in states]
                goal, over = any(map(twin.goal_reached, states)), all(map(twin.game_over, states))
                digests = sorted({*map(_digest, shown)}) if drew else []
                steps.append([pack([as_grid(grid_of(shown[0]))]), goal, over, digests])
                if drew:
                    break
        except TWIN_FAULTS as error:
            return {"steps": steps, "fault": explain(error)}
        return {"steps": steps, "fault": None}


def _digest(pixels: bytes) -> str:
    return sha256(pixels).hexdigest()[:32]


def check_purity(twin: Simulator, before: State, cue: Cue, before_pixels: bytes, after_pixels: bytes) -> None:
    """Search branches from old states, so a twin that cannot repeat a step would be planned in wrongly."""
    if twin.pixels(before) != before_pixels:
        raise ContractError("a state looks different after step: step must not change its input, globals or `random`")
    again, _, _ = advance(twin, before, cue)
    if twin.pixels(again) != after_pixels:
        raise ContractError("the same state and action gave two results: step must not use globals or `random`")
    _check_hashable(twin, again)


def _check_hashable(twin: Simulator, state: State) -> None:
    key = twin.hooks["key"](state) if "key" in twin.hooks else state
    try:
        hash(key)
    except TypeError as error:
        advice = "use tuples, frozensets and bytes, and keep a level's arrays in a Const"
        raise ContractError(f"states, or their keys, must be hashable ({error}): {advice}") from None
