"""Briefs: what the author is told when the harness cannot go on alone."""

from typing import Any

from twin import prompts
from twin.authors import looking, views
from twin.authors.pictures import png
from twin.authors.reports import description, facts_line, verdict_report
from twin.authors.role import Report
from twin.authors.workbench import Workbench
from twin.journal.entries import Brief, Reply
from twin.journal.history import History
from twin.kit import objects
from twin.log import Log, level_start
from twin.novelty import new_patterns, untried
from twin.prompts import phrase
from twin.version import IDENTITY

STUCK_TURNS, STUCK_BRIEFS = 10, 20  # turns with no action; briefs on one level
RECENT_ENTRIES = 4
LONG_ANIMATION, BAR_TICK = 8, 4  # frames; cells


def consult(bench: Workbench, wall: str, obstacle: str, finding: str = "") -> str:
    """Briefs the author, unless it is still at work on the last brief, and gives it one turn. Says what it did."""
    history, conversation = bench.history, bench.history.conversation
    if not (bench.author.plans_for_itself or conversation.unanswered):
        idle, just_briefed = conversation.turns_since_action, conversation.messages[-1:] == [conversation.brief]
        stalled = idle > 0 and idle % STUCK_TURNS == 0 and not just_briefed
        if stalled or not history.agenda.authors_turn:
            history.record(_write(bench, wall, obstacle, finding, stalled))
    turns = conversation.turns
    bench.author.turn(bench)
    replies = (message for message in reversed(conversation.messages) if isinstance(message, Reply))
    called = ", ".join(call["name"] for call in next(replies).calls) if conversation.turns > turns else ""
    return f"gave the {bench.author_name} author a turn" + (f": it called {called:.200}" if called else "")


def recap(bench: Workbench) -> Report:
    start, notes = level_start(bench.log), bench.history.conversation.notes
    frame = views.rows([bench.log[start].frame])
    return Report(prompts.render("recap", notes=notes, source=bench.twin.source.strip(), start=start, frame=frame))


def _write(bench: Workbench, wall: str, obstacle: str, finding: str, stalled: bool) -> Brief:
    history, conversation, log, aim = bench.history, bench.history.conversation, bench.log, bench.history.agenda.aim
    at, level, start = len(log) - 1, log[-1].level, level_start(log)
    briefs_here = conversation.briefs_per_level[level]
    sight, pictures = (None, {}) if briefs_here else _sight(bench)
    since = range((conversation.brief.at if conversation.brief else 0) + 1, at + 1)
    telling = _telling_animation(log, since)
    animation = looking.animation(bench, telling, views.WHOLE) if telling else Report("")
    pictures |= {phrase("caption_animation", at=telling): picture for picture in animation.pictures}
    report = Report(finding) if bench.verdict().clean else verdict_report(bench, frame_shown=at if sight else None)
    situation = obstacle if obstacle in ("dynamics_wall", "first_sight", "probe_done") else "goal_wall"
    if stalled or (briefs_here + 1) % STUCK_BRIEFS == 0:
        situation = "stuck"
    elif not briefs_here and level and at == start:
        situation = "new_level"
    text = prompts.render(
        f"briefs/{situation}",
        report=report.text,
        facts=facts_line(bench),
        at=at,
        level=level,
        levels=history.opening.levels,
        level_actions=at - start,
        available=list(log[-1].available),
        game_over=log[-1].phase == "game_over",
        since=since and _since(history, since, shown=1 if at == start else RECENT_ENTRIES),
        dropped=views.action_list(aim.actions) if aim and aim.outlasts_surprise else "",
        source=bench.twin.source.strip() if _is_anothers_twin(bench) else "",
        sight=sight,
        description=description(bench),
        animation=animation.text,
        captions=list(pictures),
        untried=views.action_list(untried(log), 12) if situation in ("goal_wall", "probe_done", "stuck") else "",
        animations=" ".join([f"#{index}" for index in range(start + 1, at + 1) if log[index].packed_animation][-20:]),
    )
    return Brief(at, wall, situation, text, [*pictures.values(), *report.pictures])


def _is_anothers_twin(bench: Workbench) -> bool:
    return bench.history.twins.written_by != bench.author_name and bench.twin.source != IDENTITY.source


def _since(history: History, entries: range, shown: int) -> dict[str, Any]:
    """The last entry comes in most detail, as it is usually the surprise."""
    recent = entries[-shown:]
    lines = [views.log_lines(history.log, [at], limit=14 if at == recent[-1] else 6) for at in recent]
    refitted = {version.at for version in history.versions if version.by == "facts" and version.at in entries[:-1]}
    mended = " ".join(f"#{at}" for at in sorted(refitted)[-12:])
    return {"count": len(entries), "shown": len(recent), "lines": "\n".join(lines), "refitted": mended}


def _sight(bench: Workbench) -> tuple[dict[str, Any], dict[str, str]]:
    """The frame in words, and pictures by their captions."""
    log, at, start = bench.log, len(bench.log) - 1, level_start(bench.log)
    listed = new_patterns(log) if log[at].level and bench.history.conversation.brief else objects(log[at].frame)
    grids = {phrase("caption_frame", at=at): log[at].frame}
    if start < at:
        grids[phrase("caption_first", at=start)] = log[start].frame
    if bench.verdict().goal_faults.get("missed_win") == at and (board := log[at].winning_board) is not None:
        grids[phrase("caption_win")] = board
    sight = {"at": at, "rows": views.rows([log[at].frame]), "objects": views.object_list(listed)}
    return sight, {caption: png([grid]) for caption, grid in grids.items() if bench.settings.vision}


def _telling_animation(log: Log, entries: range) -> int | None:
    """The latest long animation that the frames alone would hide: the first win's, or one that changed nothing."""
    for at in reversed(entries[-RECENT_ENTRIES:]):
        hidden = log[at].level == 1 if log[at].cleared else (log[at].frame != log[at - 1].frame).sum() <= BAR_TICK
        if hidden and len(log[at].animation) >= LONG_ANIMATION:
            return at
    return None
