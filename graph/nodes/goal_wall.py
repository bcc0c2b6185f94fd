"""GoalWall: the twin is right so far but has no route. Goal candidates are tried first, and only then the author."""

from twin.authors.briefs import consult
from twin.authors.workbench import Workbench
from twin.graph.decision import Decision, checked, may_explore
from twin.graph.state import State, verdict_covers
from twin.journal.entries import UNTRIED, Aim
from twin.novelty import untried


def goal_wall(state: State, bench: Workbench) -> State:
    history, obstacle = bench.history, state.get("obstacle")
    # After a crash the journal may already hold the author's answer to this obstacle.
    still_stands = state.get("seq") == history.seq or history.agenda.authors_turn
    if not (obstacle and still_stands and verdict_covers(state, history)):
        return {"did": "nothing: the run has changed since Plan decided"}
    if (
        obstacle == "no_goal"
        and bench.settings.discovery != "off"
        and may_explore(bench)
        and (aim := _candidate(bench))
    ):
        history.record(aim)
        return {"did": f"aimed at a goal candidate: {aim.why}"}
    return {"did": consult(bench, "GoalWall", obstacle, state.get("finding", ""))}


def _candidate(bench: Workbench) -> Aim | None:
    """The best goal candidate, or failing that something untried."""
    aims = [Aim("candidate", why, actions) for why, actions in bench.candidates()[:3]]
    aims = aims or [Aim("candidate", UNTRIED, [action]) for action in untried(bench.log)]
    return next((aim for aim in aims if checked(bench, Decision(aim.purpose, aim.actions)).actions), None)
