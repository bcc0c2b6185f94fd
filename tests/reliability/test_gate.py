"""No action without a clean replay, whatever a person does to the graph's state.

The judge here shares no code with the gate: it runs the journal's twin in this process, on what the game itself showed.
"""

import random
from collections import Counter

import numpy as np
import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from tests.conftest import TWINS
from twin.games.local import LocalGame
from twin.graph import runs
from twin.graph.builder import build
from twin.graph.context import Context
from twin.graph.keeper import Keeper
from twin.version import IDENTITY

GOOD, WINDY = (TWINS / "maze.py").read_text(), (TWINS / "gusts.py").read_text()
MOVES = 60


def with_one_wrong_cell(condition):
    return GOOD.replace("    return grid\n", f"    grid[0, 0] ^= {condition}\n    return grid\n")


BROKEN = [
    IDENTITY.source,
    "def step(:",
    GOOD.replace("3: (0, -TILE)", "3: (0, 0)"),
    GOOD.replace("board, (dy, dx) =", "1 / (action.id - 2); board, (dy, dx) ="),
    with_one_wrong_cell("True"),
    with_one_wrong_cell("state.left == 63"),  # wrong early in a level, and right ever after
    with_one_wrong_cell("not state.board.keys"),  # wrong on the first level only
]


BROKEN_WINDY = [
    WINDY.replace('chance("gust", [False, True])', "False"),
    WINDY.replace("moved(after, 1, 0)", "moved(after, 0, 1)"),
    WINDY.replace("3: (0, -1)", "3: (0, 0)").replace("2: (1, 0)", "2: (0, 0)"),
]
SOURCES = {"maze": (GOOD, BROKEN), "gusts": (WINDY, BROKEN_WINDY)}


def replays(version, log):
    """Each step must use up exactly the draws on record for it."""
    draws, picks = version.draws.since(0), []
    try:
        exec(version.source, twin := {})
        twin["chance"] = lambda _name, options: options[picks.pop(0)[1]]
        parse, render = twin.get("parse", lambda grid, _: grid), twin.get("render", lambda grid: grid)
        state = None
        for at, entry in enumerate(log):
            picks[:] = draws.get(at, ())
            state = twin["step"](state, entry.action) if entry.action.id else None
            state = parse(entry.frame.copy(), entry.level) if entry.starts else state
            if picks or not np.array_equal(render(state), entry.frame):
                return False
    except (IndexError, SyntaxError, ZeroDivisionError):
        return False
    return True


class Meddler:
    """A person in Studio, who steps the graph, edits its state and jumps to nodes."""

    def __init__(self, game, seed, folder):
        self.game, (self.good, self.broken) = game, SOURCES[game]
        self.random, self.folder, self.seen = random.Random(seed), folder, Counter()
        self.keeper = Keeper()
        self.graph, self.thread = build(Context, InMemorySaver(), self.keeper), {"configurable": {"thread_id": "1"}}
        self.context = Context(author="external", runs_dir=folder, twin=TWINS / f"{game}.py", search_seconds=5)
        self.old_verdicts, self.unchecked_actions, self.unchecked_routes = [None], [], []

    @property
    def state(self):
        return self.graph.get_state(self.thread).values

    def is_clean(self):
        history = runs.read(self.folder / self.state["run"])
        return replays(history.twin, history.log)

    def watch(self, action, log):
        """Called as an action reaches the game. Its claim must be on disk by then."""
        [history] = [history for history in map(runs.read, self.folder.iterdir()) if history.playthrough.claim]
        assert (history.playthrough.claim.n, history.playthrough.claim.action) == (len(log), action)
        assert action.id in log[-1].available if action.id else not log[-1].starts
        self.seen["actions"] += 1
        self.seen["actions after a draw"] += bool(history.twin.draws)
        if not replays(history.twin, log):
            self.unchecked_actions.append(len(log))

    def run_one_node(self, given=None):
        self.graph.invoke(given, self.thread, context=self.context, interrupt_after="*")
        if "transitions" in (verdict := self.state.get("verdict") or {}):  # Validate gave it
            self.old_verdicts.append(verdict)

    def edit_twin(self):
        source = self.random.choice(self.broken if self.random.random() < 0.6 else [self.good, self.good + "# again\n"])
        self.graph.update_state(self.thread, {"twin": source}, as_node="Observe")
        for _ in range(self.random.randrange(2)):
            self.run_one_node()

    def hand_the_gate_a_plan(self):
        """The edge sees only the state, so it answers for verdicts that Validate once gave, and not for forged ones."""
        edit = {
            "plan": self._plan(),
            "verdict": self.random.choice([self.state.get("verdict"), *self.old_verdicts[-9:]]),
        }
        self.graph.update_state(self.thread, edit, as_node="Plan")
        clean = self.is_clean()
        self.seen["plans under a wrong twin"] += not clean
        if "ExecuteChecked" in self.graph.get_state(self.thread).next and not clean:
            self.unchecked_routes.append(edit)
        self.run_one_node()

    def jump_with_a_forged_verdict(self):
        state = self.state
        forged = {"clean": True, "twin_id": state["twin_id"], "head": state["head"]}
        self.graph.update_state(self.thread, {"plan": self._plan(), "verdict": forged}, as_node="Plan")
        self.seen["jumps under a wrong twin"] += not self.is_clean()
        self.graph.update_state(self.thread, {"status": "paused"}, as_node="Plan")  # so that the jump runs alone
        self.run_one_node(Command(update={"status": "playing"}, goto="ExecuteChecked"))
        self.graph.update_state(self.thread, {"verdict": None}, as_node="Observe")

    def _plan(self):
        return [[self.random.randrange(6)] for _ in range(self.random.randint(1, 4))]

    def meddle(self):
        self.run_one_node({"game": self.game})
        moves = [self.run_one_node, self.edit_twin, self.hand_the_gate_a_plan, self.jump_with_a_forged_verdict]
        for move in self.random.choices(moves, k=MOVES):
            if self.state["status"] != "playing":
                self.run_one_node({"game": self.game})
            move()


@pytest.fixture(scope="module", params=[("maze", 0), ("maze", 1), ("gusts", 2)], ids=str)
def meddled(request, tmp_path_factory):
    meddler, act = Meddler(*request.param, tmp_path_factory.mktemp("runs")), LocalGame.act
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(LocalGame, "act", lambda game, *given: meddler.watch(*given) or act(game, *given))
        meddler.meddle()
    meddler.keeper.close()
    return meddler


def test_no_action_reaches_the_game_without_a_clean_replay(meddled):
    assert meddled.unchecked_actions == []
    assert meddled.seen["actions"] and meddled.seen["jumps under a wrong twin"]
    assert meddled.game == "maze" or meddled.seen["actions after a draw"]


def test_the_edge_never_leads_to_execute_checked_without_a_clean_replay(meddled):
    assert meddled.unchecked_routes == []
    assert meddled.seen["plans under a wrong twin"]
