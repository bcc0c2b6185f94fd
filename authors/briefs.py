"""Decides when the author needs a brief, which one, and what goes in it."""

from itertools import pairwise
from typing import Any

from twin import prompts
from twin.authors import looking, views
from twin.authors.conversation import context_tokens
from twin.authors.pictures import png
from twin.authors.reports import Report, description, route_report, verdict_report
from twin.authors.routes import next_route, route_to_goal
from twin.authors.workbench import Workbench
from twin.journal.history import History
from twin.kit import objects
from twin.log import Log, attempt_start, level_start
from twin.novelty import new_patterns, untried
from twin.prompts import phrase

REBUILD_AT_BRIEF, REBUILD_MID_WALL = 36_000, 60_000  # tokens; mid-wall there is reasoning worth keeping
STUCK_TURNS, STUCK_BRIEFS = 10, 15  # turns with no action; briefs on one level
RECENT_ENTRIES = 4
LONG_ANIMATION, BAR_TICK = 8, 4  # frames; cells
GROWING_EDITS, LARGE_TWIN = 6, 20_000


def ensure_brief(bench: Workbench, rebuild: bool = False) -> None:
    """Records a brief, unless the author is still working on the last one."""
    history = bench.history
    just_briefed = bool(history.conversation) and history.conversation[-1][0] == "brief" and history.authors_turn
    if just_briefed and not rebuild:
        return
    stalled = history.turns_since_action > 0 and history.turns_since_action % STUCK_TURNS == 0
    limit = REBUILD_MID_WALL if history.authors_turn else REBUILD_AT_BRIEF
    fresh = rebuild or stalled or context_tokens(history) > limit
    if history.authors_turn and not fresh:
        return
    stuck = stalled or (history.briefs_per_level[bench.log[-1].level] + 1) % STUCK_BRIEFS == 0
    situation, report = _write(bench, fresh, stuck)
    where = {"at": len(bench.log) - 1, "wall": bench.wall, "situation": situation}
    history.record("brief", **where, fresh=fresh, text=report.text, pictures=report.pictures)


def _write(bench: Workbench, fresh: bool, stuck: bool) -> tuple[str, Report]:
    history, log = bench.history, bench.log
    at, level, start = len(log) - 1, log[-1].level, level_start(log)
    unseen = not history.briefs_per_level[level]
    sight, pictures = _sight(bench, everything=fresh or not history.brief) if unseen or fresh else (None, {})
    since = range((history.brief["at"] if history.brief else 0) + 1, at + 1)
    telling = _telling_animation(log, since)
    animation = looking.animation(bench, telling, views.WHOLE) if telling else Report("")
    pictures |= {phrase("caption_animation", at=telling): picture for picture in animation.pictures}
    if not bench.verdict().clean:
        situation, report = "dynamics_wall", verdict_report(bench, frame_shown=at if sight else None)
    else:
        route = next_route(bench)
        situation = route.obstacle if route.obstacle in ("first_sight", "probe_done") else "goal_wall"
        if route.obstacle in ("new_level", "authors_turn") and log[-1].phase == "playing":
            route = route_to_goal(bench)
        lost = route.obstacle == "no_goal" or "false_goal" in bench.verdict().goal_faults
        report = route_report(bench, route, with_candidates=lost)
    situation = "stuck" if stuck else "new_level" if unseen and level and at == start else situation
    attempt = attempt_start(log)
    text = prompts.render(
        f"briefs/{situation}",
        report=report.text,
        at=at,
        level=level,
        levels=history.opening["levels"],
        level_actions=at - start,
        earlier=history.actions_per_level[:level],
        available=list(log[-1].available),
        game_over=log[-1].phase == "game_over",
        since=since and _since(history, since, shown=1 if at == start else RECENT_ENTRIES),
        attempt=at > attempt
        and {"start": attempt, "actions": views.action_list([t.action for t in log[attempt + 1 :]])},
        dropped=views.action_list(history.aim.actions) if history.aim and history.aim.outlasts_surprise else "",
        fresh=fresh or (not history.brief and situation != "first_sight"),
        rebuilt=bool(history.brief),
        notes=history.notes,
        source=bench.twin.source.strip(),
        sight=sight,
        description=description(bench),
        animation=animation.text,
        captions=list(pictures),
        memorising=_memorising(history),
        untried=views.action_list(untried(log), 12) if situation in ("goal_wall", "probe_done", "stuck") else "",
        animations=" ".join([f"#{index}" for index in range(start + 1, at + 1) if log[index].packed_animation][-20:]),
    )
    return situation, Report(text, [*pictures.values(), *report.pictures])


def _since(history: History, entries: range, shown: int) -> dict[str, Any]:
    """The last entry comes in most detail, as it is usually the surprise."""
    recent = entries[-shown:]
    lines = [views.log_lines(history.log, [at], limit=14 if at == recent[-1] else 6) for at in recent]
    refitted = {version.at for version in history.versions if version.by == "facts" and version.at in entries[:-1]}
    mended = " ".join(f"#{at}" for at in sorted(refitted)[-12:])
    return {"count": len(entries), "shown": len(recent), "lines": "\n".join(lines), "refitted": mended}


def _sight(bench: Workbench, everything: bool) -> tuple[dict[str, Any], dict[str, str]]:
    """The frame in words, and pictures by their captions."""
    log, at, start = bench.log, len(bench.log) - 1, level_start(bench.log)
    listed = objects(log[at].frame) if everything or not log[at].level else new_patterns(log)
    grids = {phrase("caption_frame", at=at): log[at].frame}
    if start < at:
        grids[phrase("caption_first", at=start)] = log[start].frame
    if bench.verdict().goal_faults.get("missed_win") == at and (board := log[at].winning_board) is not None:
        grids[phrase("caption_win")] = board
    sight = {"at": at, "rows": views.rows([log[at].frame]), "objects": views.object_list(listed)}
    return sight, {caption: png([grid]) for caption, grid in grids.items() if bench.vision}


def _telling_animation(log: Log, entries: range) -> int | None:
    """The latest long animation that the frames alone would hide: the first win's, or one that changed nothing."""
    for at in reversed(entries[-RECENT_ENTRIES:]):
        hidden = log[at].level == 1 if log[at].cleared else (log[at].frame != log[at - 1].frame).sum() <= BAR_TICK
        if hidden and len(log[at].animation) >= LONG_ANIMATION:
            return at
    return None


def _memorising(history: History) -> dict[str, int] | None:
    """A twin that grows at every edit, and is large or still keeps missing. Said once in a run of such edits."""
    sizes = [len(version.source) for version in history.versions if version.by != "facts"]
    streak = next((n for n, (new, old) in enumerate(pairwise(reversed(sizes))) if new <= old), len(sizes) - 1)
    exact, of = sum(history.recently_exact), len(history.recently_exact)
    if streak and streak % GROWING_EDITS == 0 and (sizes[-1] > LARGE_TWIN or (exact < of / 2 and of > 10)):
        return {"size": sizes[-1], "exact": exact, "of": of}
    return None
