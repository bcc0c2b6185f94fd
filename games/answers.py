"""A game's answer in the toolkit's words, which the engine, the service and recordings all use."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from twin.frames import MAX_ANIMATION, Action, Grid, as_grid
from twin.games.base import MAX_LEVELS
from twin.log import Phase, Transition

STATES: dict[Phase, str] = {"playing": "NOT_FINISHED", "game_over": "GAME_OVER", "won": "WIN"}
PHASES: dict[str, Phase] = {state: phase for phase, state in STATES.items()} | {"NOT_PLAYED": "playing"}


def transition(previous: Transition | None, action: Action, answer: Mapping[str, Any]) -> Transition:
    plain = checked(answer)
    level, phase = plain["levels_completed"], PHASES[plain["state"]]
    return Transition.after(previous, action, plain["frame"], level, phase, plain["available_actions"])


def checked(answer: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that Twin uses, in plain types. Raises `ValueError`, `TypeError` or `KeyError` if it is malformed."""
    level = answer["levels_completed"] if "levels_completed" in answer else answer["score"]  # the older name
    if level not in range(MAX_LEVELS + 1):
        raise ValueError(f"{level!r:.40} is not a count of levels")
    if answer["state"] not in PHASES:
        raise ValueError(f"{answer['state']!r:.40} is not a game's state")
    if len(answer["frame"]) > MAX_ANIMATION:
        raise ValueError(f"an action may return at most {MAX_ANIMATION:,} frames")
    frames = [whole_cells(frame) for frame in answer["frame"]]
    available = [int(getattr(offered, "value", offered)) for offered in answer.get("available_actions") or ()]
    return {"frame": frames, "state": answer["state"], "levels_completed": int(level), "available_actions": available}


def action_name(action: Action) -> str:
    return f"ACTION{action.id}" if action.id else "RESET"


def same_outcome(one: Transition, other: Transition) -> bool:
    return (one.digest, one.level, one.phase) == (other.digest, other.level, other.phase)


def whole_cells(frame: Any) -> Grid:
    """Some games draw whole numbers as floats or booleans."""
    cells = np.asarray(frame)
    whole = cells.dtype.kind in "fb" and np.isin(cells, range(16)).all()
    return as_grid(cells.astype(np.int8) if whole else cells)
