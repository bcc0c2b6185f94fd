"""The views behind the `look` tool."""

from collections.abc import Callable
from itertools import groupby, pairwise

from twin.authors import views
from twin.authors.pictures import png
from twin.authors.reports import Report, candidate_lines, mismatch_panels
from twin.authors.views import Box
from twin.authors.workbench import Workbench
from twin.frames import Grid
from twin.kit import objects
from twin.prompts import phrase

STRIP_FRAMES, LISTED_FRAMES, LOG_ENTRIES = 12, 24, 20
FACTS_SHOWN = 1500


def picture(bench: Workbench, at: int, box: Box) -> Report:
    return Report("" if bench.vision else phrase("no_vision"), _pictured(bench, [bench.log[at].frame], box))


def rows(bench: Workbench, at: int, box: Box) -> Report:
    return Report(views.rows([bench.log[at].frame], box))


def object_list(bench: Workbench, at: int, box: Box) -> Report:
    found = objects(box.of(bench.log[at].frame))
    return Report(views.object_list(one._replace(y=one.y + box.top, x=one.x + box.left) for one in found))


def tiles(bench: Workbench, at: int, box: Box) -> Report:
    return Report(views.tile_map(box.of(bench.log[at].frame)))


def change(bench: Workbench, at: int, box: Box) -> Report:
    pair = [bench.log[max(at - 1, 0)].frame, bench.log[at].frame]
    return Report(f"{views.changes(pair[0], pair[1], limit=30)}\n{_compared(pair, box)}")


def mismatch(bench: Workbench, at: int, box: Box) -> Report:
    verdict = bench.verdict()
    if at not in verdict.mismatches:
        return Report(phrase("no_mismatch", at=at))
    predicted = bench.predictor.frames(bench.twin, bench.log, [at]).get(at)
    if predicted is None:
        return Report(verdict.errors.get(at) or verdict.error or "")
    panels = mismatch_panels(bench, at, predicted)
    grids = list(panels.values())
    return Report(f"{' | '.join(panels)}\n{_compared(grids, box)}", _pictured(bench, grids, box))


def animation(bench: Workbench, at: int, box: Box) -> Report:
    frames = [*bench.log[at].animation, bench.log[at].frame]
    if len(frames) == 1:
        return Report(phrase("no_animation", at=at))
    distinct = [next(run) for _, run in groupby(enumerate(frames), key=lambda pair: pair[1].tobytes())]
    listed = [(-1, bench.log[max(at - 1, 0)].frame), *_spread(distinct, LISTED_FRAMES)]
    lines = [f"{number}: {views.changes(old, new, limit=5)}" for (_, old), (number, new) in pairwise(listed)]
    strip = dict(_spread(distinct, STRIP_FRAMES))
    lines += [phrase("panels", numbers=list(strip))] * bench.vision
    text = "\n".join([phrase("animation", at=at, count=len(frames)), *lines])
    return Report(text, _pictured(bench, list(strip.values()), box))


def win(bench: Workbench, at: int, box: Box) -> Report:
    for number in range(at, 0, -1):
        if (board := bench.log[number].winning_board) is not None:
            pair = [bench.log[number - 1].frame, board]
            return Report(f"#{number}\n{_compared(pair, box)}", _pictured(bench, [board], box))
    return Report(phrase("no_win"))


def log(bench: Workbench, at: int, _box: Box) -> Report:
    return Report(views.log_lines(bench.log, range(max(at - LOG_ENTRIES, 0) + 1, at + 1), limit=4))


def twin(bench: Workbench, _at: int, _box: Box) -> Report:
    return Report(f"{bench.twin.source}\n# facts: {bench.twin.facts_json[:FACTS_SHOWN]}")


def goals(bench: Workbench, _at: int, _box: Box) -> Report:
    return Report(candidate_lines(bench.candidates() if bench.verdict().clean else []) or phrase("no_candidates"))


VIEWS: dict[str, Callable[[Workbench, int, Box], Report]] = {
    **{view.__name__: view for view in (picture, rows, tiles, change, mismatch, animation, win, log, twin, goals)},
    "objects": object_list,
}


def _compared(grids: list[Grid], box: Box) -> str:
    return views.differences(grids, room=2 * views.CROP_CELLS) if box == views.WHOLE else views.rows(grids, box)


def _pictured(bench: Workbench, grids: list[Grid], box: Box) -> list[str]:
    crops = [box.of(grid) for grid in grids]
    side = 512 if len(grids) == 1 else 320 if len(grids) <= 3 else 256
    return [png(crops, zoom=min(side // max(crops[0].shape), 24))] if bench.vision else []


def _spread[Item](items: list[Item], most: int) -> list[Item]:
    return items if len(items) <= most else [items[n * (len(items) - 1) // (most - 1)] for n in range(most)]
