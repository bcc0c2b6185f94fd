"""Tiny worlds, and logs made by playing them. These are trusted, so they run in the test's own process."""

import gc
import json

from twin.contract import Simulator
from twin.evals.benchmarks.cases import without
from twin.frames import RESET, Action
from twin.log import Transition
from twin.planner import Planner
from twin.replay import Replay
from twin.sandbox.requests import searching
from twin.sandbox.requests.session import session
from twin.sandbox.searcher import Searcher
from twin.script import script_of
from twin.verdict import Verdict
from twin.version import Twin

# A dot on a 9x9 floor, with a step bar. Levels differ in where the exit is.
ROOM = """
from twin.kit import *
S = namedtuple("S", "dot exit used budget")
MOVES = {1: (-1, 0), 2: (1, 0), 3: (0, -1), 4: (0, 1)}
WALLS = set()
def parse(grid, level):
    return S((0, 0), (2 + level, 3 + 2 * level), 0, 40)
def step(s, a):
    dy, dx = MOVES[a.id]
    to = s.dot[0] + dy, s.dot[1] + dx
    free = 0 <= min(to) and max(to) < 9 and to not in WALLS
    return s._replace(dot=to if free else s.dot, used=s.used + 1)
def render(s):
    g = np.zeros((64, 64), np.int8)
    g[s.exit], g[s.dot] = 14, 9
    bar(g[63], s.budget - s.used, s.budget, 8, 3)
    return g
def goal_reached(s): return s.dot == s.exit
def game_over(s): return s.used >= s.budget
"""
BUTTONS = (1, 2, 3, 4)


def changed(source, old, new):
    assert source.count(old) == 1
    return source.replace(old, new)


def played(source, actions=()):
    """The log of a game that behaves as this twin does."""
    game = Simulator(source)
    parse, state = game.namespace["parse"], game.namespace["parse"](None, 0)
    log = [Transition.after(None, RESET, [game.render(state)], 0, "playing", BUTTONS)]
    for action in map(Action.of, actions):
        level = log[-1].level
        state = game.step(state, action) if action.id else parse(None, level)
        frames = [game.render(state)]
        if game.goal_reached(state):
            level += 1
            state = parse(None, level)
            frames.append(game.render(state))
        phase = "game_over" if game.game_over(state) else "playing"
        log.append(Transition.after(log[-1], action, frames, level, phase, BUTTONS))
    return log


def verdict_on(source, log):
    return Verdict("twin").extended(log, Replay(Simulator(source)).feed(script_of(log)) | {"hooks": []})


def planner_at(source, log, hidden=()):
    planner = Planner(Simulator(without(Twin(source), *hidden).source))
    planner.follow(script_of(log))
    return planner


class InProcess:
    """A sandbox whose one worker is the test's own process."""

    def worker(self):
        return self

    def call(self, request, *, seconds, fresh=False):
        request = json.loads(json.dumps(request))
        if fresh:
            session.load(request["twin"]["source"], request["twin"]["facts"])
            for forget in (searching._planner.cache_clear, searching._attempts.clear):
                forget()
        try:
            return json.loads(json.dumps(getattr(searching, request["op"])(request)))
        finally:
            gc.enable()

    def close(self):
        pass


def plan(source, log, limits=60, until=None, may_reset=False):
    return Searcher(InProcess()).plan(Twin(source), log, limits, until, may_reset)
