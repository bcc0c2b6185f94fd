"""Plan: decides once, and writes the route or the obstacle to the state."""

from twin.authors.reports import finding
from twin.authors.workbench import Workbench
from twin.graph.decision import decide
from twin.graph.state import State, verdict_covers
from twin.journal.entries import TWINS_GOAL

MAX_PLAN = 400  # keeps the state small; the rest is planned after these
MAX_FINDING = 4000
PURPOSES = {"goal": TWINS_GOAL, "unknown": "a step marked unknown", "reset": "RESET after game over"}


def plan(state: State, bench: Workbench) -> State:
    if not (verdict_covers(state, bench.history) and bench.verdict().clean):
        return {"plan": [], "verdict": None, "did": "nothing: the verdict is void"}
    decision, aim = decide(bench), bench.history.agenda.aim
    if decision.obstacle:
        found = finding(decision.actions, decision.purpose, decision.search, decision.fault, decision.goal_faults)
        why = f"no route: {decision.obstacle.replace('_', ' ')}"
        return {"plan": [], "obstacle": decision.obstacle, "finding": found[:MAX_FINDING], "goal": why, "did": why}
    actions = [action.as_list() for action in decision.actions[:MAX_PLAN]]
    goal = (aim.why if aim and aim.purpose == decision.purpose else PURPOSES[decision.purpose])[:500]
    route: State = {"plan": actions, "purpose": decision.purpose, "goal": goal, "obstacle": None, "finding": ""}
    return route | {"did": f"planned {len(actions)} actions for {goal}"}
