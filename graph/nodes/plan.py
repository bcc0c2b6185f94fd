"""Plan: finds the next route, to the goal, to a goal candidate or along a probe."""

from twin.authors.routes import Route, next_route
from twin.graph.run import Run
from twin.graph.state import State
from twin.journal.history import TWINS_GOAL

MAX_PLAN = 400  # keeps the state small; the rest is planned after these


def plan(run: Run, _state: State) -> State:
    if not run.bench.verdict().clean:
        return {"plan": [], "verdict": None}
    route = next_route(run.bench)
    actions = [action.as_list() for action in route.actions[:MAX_PLAN]]
    return {"plan": actions, "purpose": route.purpose, "goal": _describe(run, route)[:500]}


def _describe(run: Run, route: Route) -> str:
    if route.obstacle:
        outcome = f" (search: {route.search.outcome})" if route.search else ""
        return f"no route: {route.obstacle.replace('_', ' ')}{outcome}"
    aim = run.history.aim
    plain = {"goal": TWINS_GOAL, "unknown": "a step marked unknown", "reset": "RESET after game over"}
    return aim.why if aim and aim.purpose == route.purpose else plain.get(route.purpose, route.purpose)
