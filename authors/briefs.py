"""Briefs: what the author is told when the harness cannot go on alone."""

from functools import partial

from twin import prompts
from twin.authors import views
from twin.authors.news import entries_since_brief, news
from twin.authors.reports import evaluate, fact_news, verdict_report
from twin.authors.role import Report
from twin.authors.workbench import Workbench
from twin.journal.entries import Brief, Reply
from twin.log import level_start
from twin.novelty import untried

STUCK_TURNS, STUCK_BRIEFS = 10, 20  # turns with no action; briefs on one level
OWN_HEADINGS = ("dynamics_wall", "first_sight", "probe_done", "new_object", "goal_at_start", "long_plan")


def consult(bench: Workbench, wall: str, obstacle: str, finding: str = "") -> str:
    """Briefs the author, unless it is still at work on the last brief, and gives it one turn. Says what it did."""
    history, conversation = bench.history, bench.history.conversation
    if not (bench.author.plans_for_itself or conversation.unanswered):
        idle, just_briefed = conversation.turns_since_action, conversation.messages[-1:] == [conversation.brief]
        stalled = idle > 0 and idle % STUCK_TURNS == 0 and not just_briefed
        if stalled or conversation.unread_hints or not history.agenda.authors_turn:
            history.record(write_brief(bench, wall, obstacle, finding, stalled))
    turns = conversation.turns
    bench.author.turn(bench)
    replies = (message for message in reversed(conversation.messages) if isinstance(message, Reply))
    called = ", ".join(call["name"] for call in next(replies).calls) if conversation.turns > turns else ""
    return f"gave the {bench.author_name} author a turn" + (f": it called {called:.200}" if called else "")


def recap(bench: Workbench) -> Report:
    start, notes = level_start(bench.log), bench.history.conversation.notes
    frame = views.frame(bench.log[start].frame)
    return Report(prompts.render("recap", notes=notes, source=bench.twin.source.strip(), start=start, frame=frame))


def write_brief(bench: Workbench, wall: str, obstacle: str, finding: str, stalled: bool = False) -> Brief:
    history, log, verdict = bench.history, bench.log, bench.verdict()
    at, start, briefs_here = len(log) - 1, level_start(log), history.conversation.briefs_per_level[log[-1].level]
    situation = obstacle if obstacle in OWN_HEADINGS else "goal_wall"
    if stalled or (briefs_here + 1) % STUCK_BRIEFS == 0:
        situation = "stuck"
    elif not briefs_here and at == start > 0 and obstacle not in ("goal_at_start", "long_plan"):
        situation = "new_level"
    seen = news(bench, _newsworthy(bench), partial(evaluate, bench))
    report = Report(finding) if verdict.clean else verdict_report(bench)
    unread = bench.inspector.unread_kinds(bench.twin, log) if obstacle == "new_level" else []
    text = prompts.render(
        "brief",
        situation=situation,
        news=seen.text,
        source="" if bench.has_authors_own_twin else bench.twin.source.strip(),
        facts=fact_news(bench),
        share=history.foresight.cell_share if situation in ("new_level", "stuck") else None,
        description=evaluate(bench, "describe(s)").rstrip() if "describe" in verdict.hooks and verdict.clean else "",
        report=report.text,
        unread=views.object_list(unread),
        watching=bench.settings.has_skins,
        untried=views.action_list(untried(log), 12) if situation in ("goal_wall", "stuck") else "",
        animations=[index for index in range(start + 1, at + 1) if log[index].packed_animation][-20:],
    )
    return Brief(at, wall, situation, text, seen.pictures + report.pictures)


def _newsworthy(bench: Workbench) -> list[int]:
    """A step that went as the twin said is no news, and one that is still wrong is told as a counterexample."""
    history, since = bench.history, entries_since_brief(bench)
    lessons = {change.entry for change in history.conversation.untold_changes if change.kind == "learned"}
    latest_lesson = max(lessons, default=None)
    return [
        at
        for at in since
        if at in history.watch_list.entries
        or (at == since[-1] and at in history.conversation.surprises)
        or at == latest_lesson
        or (bench.log[at].cleared and at in history.conversation.surprises)
    ]
