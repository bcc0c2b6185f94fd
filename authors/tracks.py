"""A run of log entries, told object by object."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

import numpy as np

from twin.authors.changes import OUTLINE, Change, Move, compare, told
from twin.authors.layout import Box
from twin.authors.notation import colours, extent, name, place, span
from twin.frames import RESET, Action, Grid
from twin.kit import Obj, art
from twin.log import Log
from twin.scenes import Mask, clusters, cut_out

FRAMES_FOLLOWED = 12  # of one animation
PLACES_PASSED = 3
PATCH_KINDS = 6


@dataclass
class Leg:
    """Steps in a row on which one action moved an object by the same amount."""

    entries: list[int]
    move: Move  # the last of them
    via: list[Obj]
    reshaped: bool

    def __str__(self) -> str:
        path = "".join(f" -> {place(stop)}" for stop in [*self.via, self.move.new]) + self.move.turn
        return f" as {name(self.move.old)}{path}" if self.reshaped else path


@dataclass
class Track:
    start: Obj
    legs: list[Leg] = field(default_factory=list)


@dataclass
class Step:
    change: Change
    via: dict[Obj, list[Obj]] = field(default_factory=dict)  # by where a mover began, the corners that it turned
    notes: list[str] = field(default_factory=list)


def tracks(log: Log, entries: Iterable[int]) -> str:
    """A line for each object that moved, then the other events in order, then the bar. A new first frame ends them."""
    lines: list[str] = []
    run: list[int] = []
    for at in entries:
        if at > 0:
            run.append(at)
            if log[at].starts:
                lines += _run_lines(log, run)
                run = []
    return _spelt_once(lines + _run_lines(log, run))


def log_lines(log: Log, entries: Iterable[int], limit: int = 8) -> str:
    """A line for each entry."""
    lines = []
    for at in entries:
        step = _step(log, at)
        parts = ["level cleared"] if log[at].cleared else [told(step.change, limit), *step.notes]
        parts += [f"{name(old)} via {' '.join(map(place, via))}" for old, via in step.via.items()]
        lines.append(f"#{at} action {log[at].action}: {'; '.join(filter(None, parts)) or 'no change'}")
    return "\n".join(lines)


def _run_lines(log: Log, entries: Sequence[int]) -> list[str]:
    steps = {at: _step(log, at) for at in entries}
    named: set[int] = set()

    def heading(run: Sequence[int]) -> str:
        """Entries that share an action, which is named the first time only."""
        action = "" if named.issuperset(run) else f" {log[run[0]].action}"
        named.update(run)
        return f"{_numbers(run)}{action}"

    lines = []
    for track in _follow(log, steps):
        legs = [f"{heading(leg.entries)}{leg}" for leg in track.legs]
        lines.append(f"{name(track.start)} {place(track.start)}: {'; '.join(legs)}")
    events: dict[tuple[str, Action | None], list[int]] = {}
    for at, step in steps.items():
        if event := _other_events(step):
            events.setdefault((event, None if at in named else log[at].action), []).append(at)
    lines += [f"{heading(run)}: {event}" for (event, _), run in events.items()]
    return lines + _bar_lines(steps)


def _numbers(entries: Sequence[int]) -> str:
    runs = [[at for _, at in run] for _, run in groupby(enumerate(entries), key=lambda pair: pair[1] - pair[0])]
    return "#" + ",".join(span(run[0], run[-1]) for run in runs)


def _spelt_once(lines: Sequence[str]) -> str:
    """Leaves out a sprite where its name last stood for the same one."""
    sprites: dict[str, str] = {}

    def shorten(found: re.Match[str]) -> str:
        known, sprites[found[1]] = sprites.get(found[1]), found[2]
        return found[1] if known == found[2] else found[0]

    return re.sub(r"(\w+ \d+x\d+) ('[^']*')", shorten, "\n".join(lines))


def _other_events(step: Step) -> str:
    parts = [told(replace(step.change, moves=[], ticks=[]), PATCH_KINDS), *step.notes]
    if any(parts) or step.change.moves:
        return "; ".join(filter(None, parts))
    return "only the bar" if step.change.ticks else "no change"


def _follow(log: Log, steps: dict[int, Step]) -> list[Track]:
    found: list[Track] = []
    ends: dict[Obj, Track] = {}
    for at, step in steps.items():
        if shift := step.change.scroll:
            ends = {end._replace(y=end.y - shift[0], x=end.x - shift[1]): track for end, track in ends.items()}
        movers = [(move, ends.pop(move.old, None)) for move in step.change.moves]
        movers = [(move, known or _take_reshaped(ends, move.old)) for move, known in movers]
        for move, known in movers:
            track = ends[move.new] = known or Track(move.old)
            if not known:
                found.append(track)
            last = track.legs[-1] if track.legs else None
            reshaped = last is not None and name(last.move.new) != name(move.old)
            leg = Leg([at], move, step.via.get(move.old, []), reshaped)
            if last and not shift and _continues(log, last, leg):
                last.entries.append(at)
                last.move = move
            else:
                track.legs.append(leg)
    return found


def _take_reshaped(ends: dict[Obj, Track], mover: Obj) -> Track | None:
    """The track that ends at this corner in the same main colour: its object has grown, shrunk or been repainted."""
    for end in ends:
        if (end.y, end.x) == (mover.y, mover.x) and colours(end)[0] in colours(mover):
            return ends.pop(end)
    return None


def _continues(log: Log, last: Leg, leg: Leg) -> bool:
    at = leg.entries[0]
    plain = not (last.via or leg.via or leg.reshaped or last.move.turn or leg.move.turn)
    repeated = last.entries[-1] == at - 1 and log[at].action == log[at - 1].action
    return plain and repeated and last.move.shift == leg.move.shift


def _bar_lines(steps: dict[int, Step]) -> list[str]:
    bars: dict[tuple[str, int], list[tuple[int, Obj]]] = {}
    for at, step in steps.items():
        for paint, cells in step.change.ticks:
            lying = (paint.split()[0], cells.y)
            standing = (key for key, ticks in bars.items() if key[0] == lying[0] and ticks[0][1].x == cells.x)
            bars.setdefault(lying if lying in bars else next(standing, lying), []).append((at, cells))
    lines = []
    for (paint, _), ticks in bars.items():
        where = "..".join(dict.fromkeys([place(ticks[0][1]), place(ticks[-1][1])]))
        when = _numbers(sorted({at for at, _ in ticks}))
        lines.append(f"bar {paint} {where}, {sum(cells.size for _, cells in ticks)} cells: {when}")
    return lines


def _step(log: Log, at: int) -> Step:
    entry, before = log[at], log[at - 1].frame
    if entry.action == RESET:
        return Step(Change(), notes=["RESET"])
    last = entry.winning_board if entry.cleared else entry.frame
    step = Step(Change() if last is None else compare(before, last))
    if entry.cleared:
        # A level's end may slide or wipe the board away, which says nothing of the rules.
        step = Step(Change() if step.change.scroll else step.change, notes=["level cleared"])
    elif animation := entry.animation:
        _add_animation(step, [before, *animation, entry.frame])
    if entry.phase == "game_over":
        step.notes.append("GAME OVER")
    return step


def _add_animation(step: Step, frames: list[Grid]) -> None:
    """Adds the paths that objects took, and where anything else showed that neither end does."""
    passing = (np.stack(frames) != frames[0]).any(0) & (frames[-1] == frames[0])
    for move in step.change.moves:
        if 0 in move.shift:
            _sweep(passing, move)
    if step.change.scroll or not passing.any():
        return
    distinct = [next(run) for _, run in groupby(frames, key=lambda frame: frame.tobytes())]
    picked = np.unique(np.linspace(0, len(distinct) - 1, FRAMES_FOLLOWED).round().astype(int))
    paths: dict[Obj, list[Obj]] = {}
    for old, new in pairwise(distinct[index] for index in picked):
        change = compare(old, new)
        if not change.scroll:
            paths |= {move.new: [*paths.pop(move.old, [move.old]), move.new] for move in change.moves}
    for path in paths.values():
        move = Move(path[0], path[-1])
        if move.old == move.new and _shows(frames[0], move.old) and _shows(frames[-1], move.old):
            step.change.moves.append(move)
        if move in step.change.moves:
            if corners := _corners(path):
                step.via[move.old] = corners
            for one, other in pairwise(path):
                _sweep(passing, Move(one, other))
    if parts := sorted((cut_out(frames[0], part) for part in clusters(passing, 3)), key=lambda part: -part.size):
        step.notes.append(f"{len(frames) - 1} frames, passing {', '.join(map(extent, parts[:PLACES_PASSED]))}")


def _sweep(passing: Mask, move: Move) -> None:
    """Clears the cells that a mover and its outline cross."""
    tops, lefts, bottoms, rights = zip(*(Box.around(end, OUTLINE) for end in move), strict=True)
    passing[min(tops) : max(bottoms) + 1, min(lefts) : max(rights) + 1] = False


def _shows(frame: Grid, found: Obj) -> bool:
    pixels = art(found.sprite)
    return bool((frame[found.y : found.y + found.h, found.x : found.x + found.w] == pixels)[pixels >= 0].all())


def _corners(path: Sequence[Obj]) -> list[Obj]:
    """The places at which a path changes direction."""
    headings = [tuple(np.sign(Move(old, new).shift)) for old, new in pairwise(path)]
    return [corner for corner, (into, out) in zip(path[1:], pairwise(headings), strict=False) if into != out]
