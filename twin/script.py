"""A script is what a twin may know of the log: the actions, what they drew, and the first frame of each attempt."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from twin.contract import ContractError, Simulator, State
from twin.dice import Roll, dice
from twin.draws import Picks, as_picks
from twin.frames import RESET, Action, unpack
from twin.log import Log
from twin.looks import looks


class Cue(NamedTuple):
    action: Action
    first_frame: str | None = None  # packed, where the action led to one: RESET, or the end of a level
    level: int = 0  # that of the first frame
    retries: bool = False  # the first frame begins the same level again
    picks: Picks = ()


class Passage(NamedTuple):
    """A twin's way through one cue."""

    before: State
    stepped: State  # where the action led, or None after RESET
    state: State  # where play goes on from: the first frame's state if there is one


@lru_cache(maxsize=8192)
def _plain_cue(*action: int) -> Cue:
    """Most cues are an action and nothing else, and sharing them is quicker than making them."""
    return Cue(Action._make(action))


def script_of(log: Log, start: int = 0, draws: Mapping[int, Picks] | None = None) -> list[Cue]:
    cues = []
    for index, entry in enumerate(log[start:], start):
        picks = draws.get(index, ()) if draws else ()
        if entry.starts:
            retries = index > 0 and entry.action == RESET and entry.level == log[index - 1].level
            cues.append(Cue(entry.action, entry.packed_frame, entry.level, retries, picks))
        else:
            cues.append(Cue(entry.action, picks=picks) if picks else _plain_cue(*entry.action))
    return cues


def rows_of(cues: Iterable[Cue]) -> list[Cue | Action]:
    """A script as it is sent. A plain cue goes as its action alone, which halves the JSON."""
    return [cue if cue.first_frame or cue.picks else cue.action for cue in cues]


def cues_of(rows: Iterable[Sequence[Any]]) -> list[Cue]:
    """A script that has been through `rows_of` and JSON."""
    return [_plain_cue(*row) if isinstance(row[0], int) else _full_cue(*row) for row in rows]


def _full_cue(action: Sequence[int], first_frame: str | None, level: int, retries: bool, picks: Any) -> Cue:
    return Cue(Action._make(action), first_frame, level, retries, as_picks(picks))


def walk(twin: Simulator, cues: Iterable[Cue], state: State = None) -> Iterator[Passage]:
    for cue in cues:
        before = state
        stepped, state, _ = advance(twin, before, cue)
        yield Passage(before, stepped, state)


def advance(twin: Simulator, before: State, cue: Cue) -> tuple[State, State, Sequence[Roll]]:
    """Where a cue's action leads, where play goes on from, and what the step drew."""
    stepped, rolls = None, ()
    if cue.action.id and before is not None:
        stepped, rolls = dice.step(twin.step, before, cue.action, cue.picks)  # type: ignore[assignment]
        if stepped is None:
            raise ContractError("step returned None: it must return the next state")
    if not cue.first_frame:
        return stepped, stepped, rolls
    return stepped, twin.begin(unpack(cue.first_frame)[0], cue.level, before if cue.retries else None), rolls


class Trail:
    """A twin's way through a script that grows, and whose end may be replaced when draws are revised."""

    def __init__(self, twin: Simulator) -> None:
        self.twin = twin
        self.script: list[Cue] = []
        self.state: State = None
        self.rolls: Sequence[Roll] = ()  # of the last cue passed
        self._kept: dict[int, State] = {}  # at first frames and before draws, by entry

    def follow(self, cues: Sequence[Cue], start: int | None = None) -> Iterator[Passage]:
        """Goes through cues that begin at entry `start`, by default the script's end."""
        return self.passages(self.take(cues, start))

    def take(self, cues: Sequence[Cue], start: int | None = None) -> int:
        """Puts cues in the script without going through them, and returns the entry of the first."""
        start = len(self.script) if start is None else start
        if start < len(self.script):
            for index in range(start, len(self.script)):
                self._kept.pop(index, None)
                dice.odds.note(index, ())
            del self.script[start:]
            self.state = self.state_at(start - 1)
        self.script += cues
        return start

    def passages(self, start: int) -> Iterator[Passage]:
        twin, state = self.twin, self.state
        for index, cue in enumerate(self.script[start:], start):
            before = state
            stepped, state, self.rolls = advance(twin, before, cue)
            if self.rolls:
                self._kept[index - 1] = before
                dice.odds.note(index, self.rolls)
            if cue.first_frame:
                self._kept[index] = state
            self.state = state
            yield Passage(before, stepped, state)

    def lose_track(self, index: int) -> None:
        """After a fault there is no state to step from, until the next first frame."""
        self.state = self._kept[index] = None

    def began(self, index: int) -> int:
        """The first entry of that entry's attempt."""
        return next((at for at in range(index, 0, -1) if self.script[at].first_frame), 0)

    def state_at(self, index: int) -> State:
        """The state at an entry already passed. The twin is left ready to draw that level."""
        kept = next(at for at in range(index, -1, -1) if at in self._kept)
        state = self._kept[kept]
        for cue in self.script[kept + 1 : index + 1]:
            _, state, _ = advance(self.twin, state, cue)
        looks.level = self.script[self.began(index)].level
        return state
