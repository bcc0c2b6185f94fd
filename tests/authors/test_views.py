import re

import numpy as np
import pytest

from twin.authors import views
from twin.frames import RESET, Action
from twin.kit import art, compose, draw, rotate, scale
from twin.log import Transition

FLOOR = np.full((64, 64), 3, np.int8)
HERO = "99c 9cc 999"


def scene(*items):
    return compose(FLOOR, items)


def logged(first, *steps):
    """Each step is an action and its frames."""
    log = [Transition.after(None, RESET, [first], 0, "playing", [1, 2, 3, 4])]
    for action, *frames in steps:
        log.append(Transition.after(log[-1], Action(action), frames, 0, "playing", [1, 2, 3, 4]))
    return log


@pytest.mark.parametrize("sprite", [HERO, "9.. .9. ..9", "999 9.9 999", "9.9 .9. 9.9", "9c9 c9c 9c9"])
def test_a_sprite_of_any_build_moves_as_one(sprite):
    told = views.changes(scene((sprite, 10, 10)), scene((sprite, 10, 14)))
    assert re.fullmatch(r"9c? 3x3 \(10,10\)->\(10,14\)", told)


def test_a_turn_is_told_with_the_move():
    assert views.changes(scene((HERO, 10, 10)), scene((rotate(HERO), 14, 10))) == "9c 3x3 (10,10)->(14,10) cw"


def test_specks_far_apart_are_not_a_move():
    assert views.changes(scene(("b", 10, 10)), scene(("b", 40, 40))) == "-b 1x1 (10,10); +b 1x1 (40,40)"


def test_what_a_mover_covers_is_told():
    told = views.changes(scene((HERO, 10, 10), ("b", 11, 15)), scene((HERO, 10, 14)))
    assert told == "9c 3x3 (10,10)->(10,14); over b 1x1 (11,15)"


def test_a_move_is_not_lost_among_many_small_changes():
    specks = [(f"{4 + n % 12:x}", 30 + n // 10 * 4, 8 + n % 10 * 4) for n in range(40)]
    told = views.changes(scene((HERO, 10, 10)), scene((HERO, 10, 14), *specks), limit=2)
    assert told.startswith("9c 3x3 (10,10)->(10,14); ")
    assert all(f"({y},{x})" in told or f"y {y} x {x}" in told for _, y, x in specks)


def test_tracks_merge_repeats_follow_animations_and_tell_the_bar_once():
    def at(y, x, left):
        return scene((HERO, y, x), ("e" * left, 63, 0))

    log = logged(
        at(10, 10, 30),
        (4, at(10, 14, 29)),
        (4, at(10, 18, 28)),
        (1, at(10, 18, 28)),
        (2, at(20, 18, 28), at(30, 18, 28), at(30, 28, 27)),
    )
    assert views.tracks(log, range(1, 5)).splitlines() == [
        "9c 3x3 (10,10): #1-2 4 -> (10,18); #4 2 -> (30,18) -> (30,28)",
        "#3 1: no change",
        "bar e>3 (63,29)..(63,27), 3 cells: #1-2,4",
    ]


def test_the_twin_is_told_beside_the_game_only_where_they_differ():
    before = scene((HERO, 10, 10), ("88 88", 40, 40))
    twin, real = scene((HERO, 10, 14), ("88 88", 40, 42)), scene((HERO, 10, 14), ("88 88", 42, 40))
    assert views.beside(before, twin, real) == "game: 8 2x2 (40,40)->(42,40)\ntwin: 8 2x2 (40,40)->(40,42)"
    assert views.beside(before, real, real) == ""


def test_a_scroll_is_told_with_what_else_changed():
    world = scale(np.random.default_rng(0).integers(3, 6, (30, 30)).astype(np.int8), 4)
    after = draw(world[8:72, 12:76].copy(), "bb bb", 20, 20)
    assert views.changes(world[:64, :64], after) == "view scrolled by (8,12); +b 2x2 (20,20)"


def test_no_scroll_is_claimed_on_repeating_terrain_or_a_new_board():
    stripes = np.tile(scale(art("34 53"), 4), (10, 10))
    assert views.scrolled(stripes[:64, :64], stripes[:64, 4:68]) is None
    boards = [scale(np.random.default_rng(seed).integers(3, 6, (16, 16)).astype(np.int8), 4) for seed in (0, 1)]
    assert views.scrolled(*boards) is None


def test_objects_are_whole_and_without_scraps_of_ground():
    grid = scene(("999 939 999", 10, 10), (HERO, 20, 20), ("d.d.d ..... d...d", 30, 30))
    assert [(o.y, o.h, o.w) for o in views.whole_objects(grid)] == [(10, 3, 3), (20, 3, 3), (30, 3, 5), (0, 64, 64)]


def redrawn(recipe):
    """Follows a frame's text as the manual tells a reader to."""
    grid = np.full((64, 64), -1, np.int8)
    for part in re.split(r"\n(?=y |'|\w \d+x)", recipe):
        head, *lines = part.split("\n")
        places = [(int(y), int(x)) for y, x in re.findall(r"\((\d+),(\d+)\)", head)]
        if head.startswith("fill"):
            grid[:] = int(head[-1], 16)
        elif box := re.match(r"(\w) (\d+)x(\d+)", head):
            grid = compose(grid, [(" ".join([box[1] * int(box[3])] * int(box[2])), *at) for at in places])
        elif places:
            grid = compose(grid, [(head.split("'")[1], *at) for at in places])
        else:
            top, bottom, left, right = re.match(r"y (\d+)-?(\d*) x (\d+)-?(\d*)", head).groups()
            inside = slice(int(top), int(bottom or top) + 1), slice(int(left), int(right or left) + 1)
            grid[inside] = redrawn_block(head, lines, int(left))[inside]
    return grid


def redrawn_block(head, lines, left):
    block = np.full((64, 64), -1, np.int8)
    legend = {line[0]: line.split("'")[1] for line in lines if "'" in line}
    tiles = re.search(r"x=(-?\d+)\+(\d+)c", head)
    ruled = len(lines) > 1 and lines[1].split()[0] == "x"
    for label, cells in (line.split() for line in lines[2 if ruled else 0 :] if "'" not in line):
        if tiles:
            for column, symbol in enumerate(cells):
                tile = legend.get(symbol) or scale(symbol, int(tiles[2]))
                draw(block, tile, int(label), int(tiles[1]) + column * int(tiles[2]))
        else:
            first, _, last = label.partition("-")
            block[int(first) : int(last or first) + 1, left : left + len(cells)] = art(cells)
    return block


@pytest.mark.parametrize("seed", range(12))
def test_a_frames_text_is_exact_and_shorter_than_its_rows(seed):
    random = np.random.default_rng(seed)
    board = scale(random.integers(3, 6, random.integers(1, 12, 2)).astype(np.int8), seed % 6 + 1)
    sprites = [(HERO, *random.integers(-1, 63, 2)) for _ in range(4)]
    grid = scene((board, *random.integers(0, 9, 2)), ("e" * 40, 63, 0), *sprites)
    assert np.array_equal(redrawn(views.frame(grid)), grid)
    assert len(views.frame(grid)) < len(views.rows([grid]))
