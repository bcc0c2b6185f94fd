"""The views behind the `look` tool."""

from collections.abc import Callable
from itertools import groupby, pairwise
from typing import Any

from twin.authors import views
from twin.authors.desk import Desk
from twin.authors.pictures import png
from twin.authors.reports import candidate_lines
from twin.authors.role import Report
from twin.authors.views import Box
from twin.authors.workbench import Workbench
from twin.errors import BadInputError
from twin.frames import SIZE, Grid
from twin.prompts import phrase

STRIP_FRAMES, LISTED_FRAMES, LOG_ENTRIES = 12, 24, 20
FACTS_SHOWN = 1500


def picture(desk: Desk, at: int, box: Box) -> Report:
    return Report("" if desk.settings.vision else phrase("no_vision"), _pictured(desk, [desk.log[at].frame], box))


def frame(desk: Desk, at: int, box: Box) -> Report:
    return Report(views.frame(desk.log[at].frame)) if box == views.WHOLE else rows(desk, at, box)


def rows(desk: Desk, at: int, box: Box) -> Report:
    return Report(views.rows([desk.log[at].frame], box))


def object_list(desk: Desk, at: int, box: Box) -> Report:
    found = views.whole_objects(box.of(desk.log[at].frame))
    return Report(views.object_list(one._replace(y=one.y + box.top, x=one.x + box.left) for one in found))


def tiles(desk: Desk, at: int, box: Box) -> Report:
    return Report(views.tile_map(box.of(desk.log[at].frame)))


def change(desk: Desk, at: int, box: Box) -> Report:
    pair = [desk.log[max(at - 1, 0)].frame, desk.log[at].frame]
    return Report(f"{views.changes(pair[0], pair[1], limit=30)}\n{_compared(pair, box)}")


def mismatch(bench: Workbench, at: int, box: Box) -> Report:
    verdict = bench.verdict()
    if at not in verdict.mismatches:
        return Report(phrase("no_mismatch", at=at))
    predicted = bench.predictor.frames(bench.twin, bench.log, [at]).get(at)
    if predicted is None:
        return Report(verdict.errors.get(at) or verdict.error or "")
    before = {} if bench.log[at].starts else {"before": bench.log[at - 1].frame}
    panels = {**before, "twin": predicted, "real": bench.log[at].frame}
    grids = list(panels.values())
    return Report(f"{' | '.join(panels)}\n{_compared(grids, box)}", _pictured(bench, grids, box))


def animation(desk: Desk, at: int, box: Box) -> Report:
    frames = [*desk.log[at].animation, desk.log[at].frame]
    if len(frames) == 1:
        return Report(phrase("no_animation", at=at))
    distinct = [next(run) for _, run in groupby(enumerate(frames), key=lambda pair: pair[1].tobytes())]
    listed = [(-1, desk.log[max(at - 1, 0)].frame), *_spread(distinct, LISTED_FRAMES)]
    lines = [f"{number}: {views.changes(old, new, limit=5)}" for (_, old), (number, new) in pairwise(listed)]
    strip = dict(_spread(distinct, STRIP_FRAMES))
    if desk.settings.vision:
        lines.append(phrase("panels", numbers=list(strip)))
    text = "\n".join([phrase("animation", at=at, count=len(frames)), *lines])
    return Report(text, _pictured(desk, list(strip.values()), box))


def win(desk: Desk, at: int, box: Box) -> Report:
    for number in range(at, 0, -1):
        if (board := desk.log[number].winning_board) is not None:
            pair = [desk.log[number - 1].frame, board]
            return Report(f"#{number}\n{_compared(pair, box)}", _pictured(desk, [board], box))
    return Report(phrase("no_win"))


def log(desk: Desk, at: int, _box: Box) -> Report:
    return Report(views.log_lines(desk.log, range(max(at - LOG_ENTRIES, 0) + 1, at + 1), limit=4))


def twin(bench: Workbench, _at: int, _box: Box) -> Report:
    return Report(f"{bench.twin.source}\n# facts: {bench.twin.facts_json[:FACTS_SHOWN]}")


def goals(bench: Workbench, _at: int, _box: Box) -> Report:
    return Report(candidate_lines(bench.candidates() if bench.verdict().clean else []) or phrase("no_candidates"))


type View = Callable[[Any, int, Box], Report]

LOG_VIEWS: dict[str, View] = {
    view.__name__: view for view in (frame, picture, rows, tiles, change, animation, win, log)
}
LOG_VIEWS["objects"] = object_list
VIEWS: dict[str, View] = LOG_VIEWS | {"mismatch": mismatch, "twin": twin, "goals": goals}


def look(desk: Desk, names: list[str], at: int | None = None, region: list[int] | None = None) -> Report:
    last, box = len(desk.log) - 1, box_of(region)
    if at is not None and not 0 <= at <= last:
        raise BadInputError(phrase("no_entry", last=last, at=at))
    offered, parts = VIEWS if isinstance(desk, Workbench) else LOG_VIEWS, []
    for name in names:
        if name not in offered:
            raise BadInputError(phrase("unknown_view", name=name, names=", ".join(offered)))
        wrong = desk.verdict().first_mismatch if name == "mismatch" and isinstance(desk, Workbench) else None
        parts.append(offered[name](desk, next(entry for entry in (at, wrong, last) if entry is not None), box))
    return Report("\n\n".join(part.text for part in parts).strip("\n"), [p for part in parts for p in part.pictures])


def box_of(region: list[int] | None) -> Box:
    if region and len(region) != len(Box._fields):
        raise BadInputError(phrase("bad_region"))
    box = Box(*region) if region else views.WHOLE
    if not (0 <= box.top <= box.bottom < SIZE and 0 <= box.left <= box.right < SIZE):
        raise BadInputError(phrase("bad_region"))
    return box


def _compared(grids: list[Grid], box: Box) -> str:
    return views.differences(grids, room=2 * views.CROP_CELLS) if box == views.WHOLE else views.rows(grids, box)


def _pictured(desk: Desk, grids: list[Grid], box: Box) -> list[str]:
    crops = [box.of(grid) for grid in grids]
    side = 640 if len(grids) == 1 else 320 if len(grids) <= 3 else 256
    return [png(crops, zoom=min(side // max(crops[0].shape), 24))] if desk.settings.vision else []


def _spread[Item](items: list[Item], most: int) -> list[Item]:
    return items if len(items) <= most else [items[n * (len(items) - 1) // (most - 1)] for n in range(most)]
