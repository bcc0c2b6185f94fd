"""The memorised part of a twin: whatever it takes, beyond the rules, to replay a level exactly."""

from twin.authors.builtin.level import Level
from twin.authors.builtin.rules.bars import at_rest
from twin.authors.builtin.rules.base import grid_of
from twin.authors.builtin.rules.world import WON, World, begin, step
from twin.errors import StopRunError
from twin.frames import RESET, pack
from twin.log import Log

UNREPEATABLE = (
    "the same actions from one first frame gave two results: the game is random, or RESET leaves state behind"
)


class Table:
    """Extended while the rules stand, and written afresh when they change, so that it holds nothing they explain."""

    def __init__(self, level: Level, opened: int) -> None:
        self.rules = level.facts
        self.facts = dict(level.facts)
        self.world = World(level.number, self.facts.get)
        self.state = begin(self.world, level.first)
        self.done = opened + 1
        self.pairs: set[str] = set()
        self.paths: dict[str, str] = {}

    def extend(self, log: Log, end: int) -> None:
        for transition in log[self.done : end]:
            action, frame = transition.action, transition.frame.tobytes()
            if action == RESET:
                self.state = begin(self.world, frame)
                continue
            board, after = self.state.board, at_rest(frame, self.world.bars)
            key = self.world.seen_key(board, action)
            if key not in self.pairs and not transition.cleared:
                self.pairs.add(key)
                if self.world.by_rule(board, action) != after:
                    self.facts[key] = _patch(board, after)
            state = step(self.state, action)
            if self.paths.setdefault(state.path, transition.digest) != transition.digest:
                raise StopRunError("blocked", UNREPEATABLE)
            if transition.cleared:
                self.facts[state.path] = WON
            elif state.frame != frame:
                self.facts[state.path] = _patch(state.frame, frame)
            self.state = state._replace(frame=frame, board=self.world.board(frame, board, action))
        self.done = end


def _patch(cells: bytes, wanted: bytes) -> str:
    return pack([grid_of(cells) ^ grid_of(wanted)])
