"""A script is what a twin may know of the log: the actions, and the first frame of each attempt."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from twin.contract import Simulator, State
from twin.frames import Action, unpack
from twin.log import Log


class Cue(NamedTuple):
    action: Action
    first_frame: str | None = None  # packed, where the action led to one: RESET, or the end of a level
    level: int = 0  # that of the first frame


class Passage(NamedTuple):
    """A twin's way through one cue."""

    before: State
    stepped: State  # where the action led, or None after RESET
    state: State  # where play goes on from: the parsed first frame if there is one


def script_of(log: Log, start: int = 0) -> list[Cue]:
    return [Cue(t.action, t.packed_frame, t.level) if t.starts else Cue(t.action) for t in log[start:]]


def cues_of(rows: Iterable[Sequence[Any]]) -> list[Cue]:
    """A script that has been through JSON."""
    return [Cue(Action._make(action), first_frame, level) for action, first_frame, level in rows]


def walk(twin: Simulator, cues: Iterable[Cue], state: State = None) -> Iterator[Passage]:
    for cue in cues:
        before = state
        state = stepped = twin.step(before, cue.action) if cue.action.id and before is not None else None
        if cue.first_frame:
            state = twin.parse(unpack(cue.first_frame)[0], cue.level)
        yield Passage(before, stepped, state)
