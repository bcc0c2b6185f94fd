"""What to do with a clean twin: a route to take, or the obstacle that calls for the author."""

from dataclasses import dataclass, field, replace
from typing import Literal

from twin.authors.workbench import Workbench
from twin.frames import CLICK, RESET, Action
from twin.journal.entries import Aim, Purpose
from twin.journal.limits import level_limit
from twin.log import level_start, refusal
from twin.novelty import new_kinds_at
from twin.prompts import phrase
from twin.sandbox.follower import TwinFaultError
from twin.sandbox.searcher import Search
from twin.verdict import GoalFault
from twin.version import IDENTITY

LONG_PLAN = 0.5  # of the actions left: if such a plan fails, there may be none to try again with
UNGUIDED_ACTIONS = 50  # real actions that the harness may spend on its own probes, learning no fact, before it asks

type Obstacle = Literal[
    "authors_turn",  # the author has not yet said what to try
    "first_sight",  # there is no twin yet
    "probe_done",  # the author asked to have the turn back
    "new_level",  # the level may hold something that the twin does not know
    "new_object",  # exploring has brought a new kind of object into view
    "goal_at_start",  # a goal that holds on a first frame is too weak
    "long_plan",  # the harness would spend most of the level's actions with no author
    "goal_fault",  # the log refutes the twin's goal
    "no_goal",
    "no_plan",
    "unguided",  # the harness has explored for long and learned nothing
    "fault",  # the route's first action cannot be predicted, or sent
]


@dataclass(frozen=True)
class Decision:
    """With an obstacle, the actions are only shown to the author."""

    purpose: Purpose = "goal"
    actions: list[Action] = field(default_factory=list)
    obstacle: Obstacle | None = None
    search: Search | None = None
    fault: str | None = None
    goal_faults: dict[GoalFault, int] = field(default_factory=dict)


def decide(bench: Workbench) -> Decision:
    """The first rule that applies wins."""
    history, aim, briefed = bench.history, bench.history.agenda.aim, not bench.author.plans_for_itself
    if briefed and history.agenda.authors_turn:
        return Decision(obstacle="authors_turn")
    if bench.log[-1].phase == "game_over" and not (aim and aim.actions[:1] == [RESET]):
        return checked(bench, Decision("reset", [RESET]))
    if briefed and _sees_new_object(bench):
        return replace(_to_goal(bench), obstacle="new_object")
    if aim and (route := _along_probe(bench, aim)):
        return route
    if not briefed:
        return Decision(obstacle="authors_turn") if bench.has_authors_own_twin else _to_goal(bench)
    if bench.twin.source == IDENTITY.source and not history.conversation.brief:
        return Decision(obstacle="first_sight")
    route = _to_goal(bench)
    if aim and (aim.hold or (aim.purpose == "probe" and "goal_reached" not in bench.verdict().hooks)):
        return replace(route, obstacle="probe_done")
    return replace(route, obstacle=doubt) if (doubt := _doubt(bench, route)) else route


def checked(bench: Workbench, route: Decision) -> Decision:
    """The route as far as the twin can predict it, provided that the game would accept its first action."""
    if reason := refusal(route.actions[0], bench.log):
        fault = phrase(reason, action=route.actions[0], available=list(bench.log[-1].available))
        return Decision(obstacle="fault", fault=phrase("unplayable", fault=fault))
    predictions, error = bench.predictor.predict(bench.twin, bench.log, route.actions)
    # In a twin that draws, a plan or a prediction may stop short of the goal.
    must_arrive = route.purpose == "goal" and route.search and route.search.chance_of_win is None
    arrives_or_draws = any(step.goal or step.outcomes for step in predictions)
    if must_arrive and not error and not arrives_or_draws:
        return Decision(obstacle="fault", fault=phrase("branches_differ"))  # the predictor took no other branch
    actions = route.actions[: len(predictions)]
    return replace(route, actions=actions, fault=error, obstacle=None if actions else "fault")


def may_explore(bench: Workbench) -> bool:
    return bench.author.plans_for_itself or bench.history.agenda.unguided_actions < UNGUIDED_ACTIONS


def _along_probe(bench: Workbench, aim: Aim) -> Decision | None:
    """None once the probe's actions are played and its target is reached."""
    agenda = bench.history.agenda
    if agenda.taken and (aim.actions or aim.until):
        # What `learn` took in may have been a scroll, after which the clicks would land in other places.
        has_stale_clicks = _just_learned(bench) and any(action.id == CLICK for action in aim.actions)
        try:
            stops = aim.stop_if and bench.lab.holds(bench.twin, bench.log, aim.stop_if)
        except TwinFaultError as fault:
            return Decision(obstacle="fault", fault=phrase("bad_stop_if", fault=fault))
        if stops or (has_stale_clicks and aim.outlasts_surprise and not aim.watch):
            return replace(_to_goal(bench), obstacle="probe_done", fault=phrase("stopped" if stops else "stale_clicks"))
    most = 1 if aim.stop_if else None  # so that the condition is tested after each action
    if aim.actions:
        return checked(bench, Decision(aim.purpose, aim.actions[:most]))
    if not aim.until:
        return None
    search = bench.search(aim.until)
    if search.outcome != "found":
        return _or_explore(bench, "probe", search)
    return checked(bench, Decision("probe", search.plan[:most], search=search)) if search.plan else None


def _to_goal(bench: Workbench) -> Decision:
    if faults := _goal_faults(bench):
        return Decision(obstacle="goal_fault", goal_faults=faults)
    if "goal_reached" not in bench.verdict().hooks:
        return Decision(obstacle="no_goal")
    search = bench.search()
    if search.plan:
        return checked(bench, Decision("goal", search.plan, search=search))
    return _or_explore(bench, "unknown", search)


def _or_explore(bench: Workbench, purpose: Purpose, search: Search) -> Decision:
    """With no plan, the way to a step that the twin marks unknown."""
    if not (search.probe and search.outcome == "exhausted"):
        return Decision(obstacle="no_plan", search=search)
    if not may_explore(bench):
        return Decision(obstacle="unguided", search=search)
    return checked(bench, Decision(purpose, search.probe, search=search))


def _doubt(bench: Workbench, route: Decision) -> Obstacle | None:
    """Why the author should see a plan before any action is spent on it."""
    conversation, onward, last = bench.history.conversation, bench.history.agenda.onward, bench.log[-1]
    if not conversation.brief:  # a twin given with --twin has no author to review new levels
        return None
    if _is_costly(bench, route) and (last.level, "long_plan") not in conversation.situations:
        return "long_plan"
    if not last.starts or conversation.briefs_per_level[last.level]:
        return None
    if route.search and route.search.goal_at_start:
        return "goal_at_start"
    if onward is False or (not onward and bench.inspector.unread_kinds(bench.twin, bench.log)):
        return "new_level"
    return None


def _is_costly(bench: Workbench, route: Decision) -> bool:
    """Counts what the harness has already spent alone, since facts can mend one failed plan after another."""
    brief = bench.history.conversation.brief
    spent = len(bench.log) - 1 - max(brief.at if brief else 0, level_start(bench.log))
    allowed = spent + level_limit(bench.history).left
    return route.obstacle is None and spent + len(route.actions) > LONG_PLAN * allowed


def _sees_new_object(bench: Workbench) -> bool:
    """Only once on a level: an object comes out of fog a sliver at a time, and each stop costs a turn."""
    history, at = bench.history, len(bench.log) - 1
    brief, aim = history.conversation.brief, history.agenda.aim
    if not brief or brief.at == at or history.agenda.onward or (aim and aim.watch):
        return False
    if (bench.log[at].level, "new_object") in history.conversation.situations:
        return False
    return _just_learned(bench) and not bench.log[at].cleared and bool(new_kinds_at(bench.log, at))


def _just_learned(bench: Workbench) -> bool:
    return bench.history.agenda.learned_at == len(bench.log) - 1


def _goal_faults(bench: Workbench) -> dict[GoalFault, int]:
    """A goal that the log refutes is never planned for. A wrong `game_over` only has to have been pointed out."""
    verdict, brief = bench.verdict(), bench.history.conversation.brief
    faults = dict(verdict.goal_faults)
    for fault, at in verdict.goal_faults.items():
        if fault in ("false_goal", "missed_win"):
            stands = "goal_reached" in verdict.hooks
        elif bench.author.plans_for_itself:
            stands = fault == "missed_game_over"
        else:
            stands = brief is None or at > brief.at
        if not stands or at - 1 in bench.history.watch_list.entries:  # the twin's state there may be far off
            del faults[fault]
    return faults
