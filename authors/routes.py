"""What to do next with a clean twin: a route to take, or the obstacle that calls for the author."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from twin.authors.workbench import Workbench
from twin.errors import BadInputError
from twin.frames import RESET, Action
from twin.journal.history import UNTRIED, Aim, Purpose
from twin.log import Log, reset_would_restart
from twin.novelty import new_patterns, untried
from twin.prompts import phrase
from twin.sandbox.searcher import Search
from twin.verdict import GoalFault
from twin.version import IDENTITY

UNGUIDED_ACTIONS = 50  # real actions that the harness may spend on its own probes, learning no fact, before it asks

type Obstacle = Literal[
    "first_sight", "new_level", "authors_turn", "probe_done", "goal_fault", "no_goal", "no_plan", "unguided", "fault"
]


@dataclass(frozen=True)
class Route:
    purpose: Purpose = "goal"
    actions: list[Action] = field(default_factory=list)
    obstacle: Obstacle | None = None
    search: Search | None = None
    fault: str | None = None


def next_route(bench: Workbench) -> Route:
    history, log, aim = bench.history, bench.log, bench.history.aim
    if bench.briefed and history.authors_turn:
        return Route(obstacle="authors_turn")
    if log[-1].phase == "game_over" and not (aim and aim.actions[:1] == [RESET]):
        return runnable(bench, Route("reset", [RESET]))
    if aim and aim.actions:
        return runnable(bench, Route(aim.purpose, aim.actions))
    if aim and aim.until and (route := route_to(bench, aim.until)).actions:
        return route
    if aim and aim.outlasts_surprise and (aim.hold or "goal_reached" not in bench.verdict().hooks):
        return Route(obstacle="probe_done")
    if not bench.briefed and history.written_by == "builtin":  # it searches its own rules
        return Route(obstacle="probe_done")
    if bench.twin.source == IDENTITY.source and not history.brief:
        return Route(obstacle="first_sight")
    # With no author's word on record, the twin was handed in whole, and there is nobody's oversight to catch.
    unreviewed = history.brief and log[-1].starts and not history.briefs_per_level[log[-1].level]
    if bench.briefed and unreviewed and not history.onward and (history.onward is False or new_patterns(log)):
        return Route(obstacle="new_level")
    return route_to_goal(bench)


def route_to_goal(bench: Workbench) -> Route:
    if goal_faults(bench):
        return Route(obstacle="goal_fault")
    if "goal_reached" not in bench.verdict().hooks:
        return Route(obstacle="no_goal")
    search = bench.search()
    if search.plan:
        return runnable(bench, Route("goal", search.plan, search=search))
    if search.probe and search.outcome == "exhausted":
        route = Route("unknown", search.probe, search=search)
        return runnable(bench, route) if may_explore(bench) else Route(obstacle="unguided", search=search)
    return Route(obstacle="no_plan", search=search)


def route_to(bench: Workbench, until: str) -> Route:
    """To a target; or if only steps marked unknown could lead there, to the first of those."""
    search = bench.search(until)
    actions = search.plan if search.outcome == "found" else search.probe
    return runnable(bench, Route("probe", actions, search=search)) if actions else Route("probe", search=search)


def goal_faults(bench: Workbench) -> dict[GoalFault, int]:
    """A goal that the log refutes is never planned for. A wrong `game_over` only has to have been pointed out."""
    verdict, brief = bench.verdict(), bench.history.brief
    told_up_to = brief["at"] if brief else -1
    return {
        fault: at
        for fault, at in verdict.goal_faults.items()
        if (at > told_up_to if fault.endswith("game_over") else "goal_reached" in verdict.hooks)
        if bench.briefed or fault != "false_game_over"
    }


def may_explore(bench: Workbench) -> bool:
    return not bench.briefed or bench.history.unguided_actions < UNGUIDED_ACTIONS


def explore(bench: Workbench) -> bool:
    """Aims at the best goal candidate, or failing that at something untried. False if there is neither."""
    aims = [Aim("candidate", why, actions) for why, actions in bench.candidates()[:3]]
    aims += [Aim("candidate", UNTRIED, [action]) for action in ([] if aims else untried(bench.log))]
    aim = next((aim for aim in aims if runnable(bench, Route(aim.purpose, aim.actions)).actions), None)
    if aim:
        bench.aim(aim)
    return aim is not None


def runnable(bench: Workbench, route: Route) -> Route:
    """The route as far as the twin can predict it, provided that the game would accept its first action."""
    try:
        check_sendable(route.actions[0], bench.log)
    except BadInputError as refusal:
        return Route(obstacle="fault", fault=str(refusal))
    predictions, fault = bench.predictor.predict(bench.twin, bench.log, route.actions)
    if route.purpose == "goal" and route.search and not fault and not any(step.goal for step in predictions):
        return Route(obstacle="fault", fault=phrase("branches_differ"))  # the predictor never took other branches
    actions: Sequence[Action] = route.actions[: len(predictions)]
    return replace(route, actions=list(actions), fault=fault, obstacle=None if actions else "fault")


def check_sendable(action: Action, log: Log) -> None:
    if action == RESET:
        if reset_would_restart(log):
            raise BadInputError("RESET with no action yet on this attempt would restart the whole game")
    elif log[-1].phase != "playing":
        raise BadInputError("the game is over, so only RESET can be sent")
    elif action.id not in log[-1].available:
        raise BadInputError(f"action {action.id} is not available: the game offers {list(log[-1].available)}")
