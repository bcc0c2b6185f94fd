"""What has happened in the game since the last brief. Twin's author and the baselines are told it alike."""

from collections.abc import Callable, Sequence

from twin import prompts
from twin.authors import looking, views
from twin.authors.desk import Desk
from twin.authors.pictures import png
from twin.authors.role import Report
from twin.errors import BadInputError
from twin.journal.limits import action_limits
from twin.log import Log, level_start
from twin.prompts import phrase

TOLD_ENTRIES, RECENT_ENTRIES = 60, 4
NEW_SCENE = 300  # cells; past this, the frame is easier to read than its changes
LONG_ANIMATION, BAR_TICK = 8, 4  # frames; cells


def entries_since_brief(desk: Desk) -> range:
    brief = desk.history.conversation.brief
    return range((brief.at if brief else 0) + 1, len(desk.log))


def news(desk: Desk, told: Sequence[int], evaluate: Callable[[str], str], always_frame: bool = False) -> Report:
    """`told` is the entries whose changes are news. `evaluate` prints an expression that the reader asked to see."""
    history, log, at = desk.history, desk.log, len(desk.log) - 1
    since, start, aim = entries_since_brief(desk), level_start(log), history.agenda.aim
    is_new_level = not history.conversation.briefs_per_level[log[at].level]
    is_new_scene = is_new_level and start == at
    is_new_scene |= at in told and not log[at].starts and int((log[at].frame != log[at - 1].frame).sum()) >= NEW_SCENE
    shown = [Report(views.frame(log[at].frame))] if always_frame or is_new_scene else []
    if is_new_level and start < at and not always_frame:
        shown.append(Report(f"{phrase('first_frame', at=start)}\n{views.frame(log[start].frame)}"))
    if telling := _telling_animation(log, since):
        shown.append(looking.animation(desk, telling, views.WHOLE))
    shown += [_asked_for(desk, name, evaluate) for name in history.agenda.show]
    text = prompts.render(
        "parts/news",
        at=at,
        level=log[at].level,
        levels=history.opening.levels,
        level_actions=at - start,
        left=next((limit.left for limit in action_limits(history) if not limit.from_baseline), None),
        available=list(log[at].available) if not since or log[since[0] - 1].available != log[at].available else None,
        first=not history.conversation.brief,
        game_over=log[at].phase == "game_over",
        since=since,
        actions=views.action_list([log[entry].action for entry in since]) if list(told) != list(since) else "",
        tracks="\n".join(views.tracks(log, run) for run in _runs(told[-TOLD_ENTRIES:])),
        dropped=views.action_list(aim.actions) if aim and aim.outlasts_surprise else "",
        shown=list(dict.fromkeys(part.text for part in shown if part.text)),
        hints=history.conversation.unread_hints,
    )
    pictures = [picture for part in shown for picture in part.pictures]
    if desk.settings.vision and (since or is_new_level):
        pictures.append(png([log[at].frame]))
    return Report(text, pictures)


def _asked_for(desk: Desk, name: str, evaluate: Callable[[str], str]) -> Report:
    if name == "picture":  # every brief has it
        return Report("")
    try:
        return looking.look(desk, [name])
    except BadInputError:
        return Report(f"{name:.80} = {evaluate(name).rstrip()}")


def _runs(entries: Sequence[int]) -> list[range]:
    """Consecutive entries together."""
    runs: list[range] = []
    for at in entries:
        if runs and runs[-1].stop == at:
            runs[-1] = range(runs[-1].start, at + 1)
        else:
            runs.append(range(at, at + 1))
    return runs


def _telling_animation(log: Log, entries: range) -> int | None:
    """The latest long animation that the frames alone would hide: the first win's, or one that changed nothing."""
    for at in reversed(entries[-RECENT_ENTRIES:]):
        hidden = log[at].level == 1 if log[at].cleared else (log[at].frame != log[at - 1].frame).sum() <= BAR_TICK
        if hidden and len(log[at].animation) >= LONG_ANIMATION:
            return at
    return None
