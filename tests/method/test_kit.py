import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from twin import kit
from twin.facts import facts
from twin.frames import Action, pack, unpack
from twin.kit.tilemap import TileMap

SIDES = st.tuples(st.integers(1, 9), st.integers(1, 9))
GRIDS = arrays(np.int8, SIDES, elements=st.integers(0, 2), fill=st.nothing())
SPRITES = arrays(np.int8, SIDES, elements=st.integers(-1, 15))


def noise(seed, shape=(64, 64)):
    return np.random.default_rng(seed).integers(0, 16, shape).astype(np.int8)


def flooded(grid, diagonal):
    left, regions = set(np.ndindex(grid.shape)), set()
    steps = [(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if diagonal or not dy * dx]
    while left:
        region = [left.pop()]
        for y, x in region:
            near = {(y + dy, x + dx) for dy, dx in steps} & left
            joined = [cell for cell in near if grid[cell] == grid[y, x]]
            left.difference_update(joined)
            region += joined
        regions.add(frozenset(region))
    return regions


@given(GRIDS, st.booleans())
def test_objects_are_what_a_flood_fill_finds(grid, diagonal):
    found = kit.objects(grid, diagonal=diagonal)
    cells = {frozenset((o.y + y, o.x + x) for y, x in np.argwhere(kit.art(o.sprite) >= 0).tolist()) for o in found}
    assert cells == flooded(grid, diagonal)
    assert (kit.compose(np.full(grid.shape, 15), [(o.sprite, o.y, o.x) for o in found]) == grid).all()


def test_a_click_on_a_ring_lands_on_the_ring():
    grid = kit.draw(np.zeros((64, 64), np.int8), "999 9.9 999", 10, 20)
    [ring] = kit.objects(grid, background=0)
    _, x, y = ring.click
    assert grid[y, x] == 9


def test_multicolour_objects_join_across_colours():
    [found] = kit.objects(kit.art("0000 0880 0900"), background=0, multicolour=True)
    assert (found.sprite, found.colour, found.size) == ("88 9.", 8, 3)


@given(SPRITES, st.integers(-10, 20), st.integers(-10, 20))
def test_drawing_is_clipped_and_skips_transparent_cells(sprite, y, x):
    wide = np.full((50, 50), 7, np.int8)
    window = wide[y + 10 : y + 10 + len(sprite), x + 10 : x + 10 + sprite.shape[1]]
    window[sprite >= 0] = sprite[sprite >= 0]
    assert (kit.draw(np.full((12, 12), 7, np.int8), kit.text(sprite), y, x) == wide[10:22, 10:22]).all()


def test_higher_layers_and_later_sprites_cover():
    assert kit.text(kit.compose(kit.art("00"), [("11", 0, 0, 1), ("22", 0, 0), ("3", 0, 1, 1)])) == "13"


def test_find_ignores_transparent_cells():
    assert kit.find(kit.art("1213 0000"), "1. 00") == [(0, 0), (0, 2)]


@pytest.mark.parametrize(("rounding", "cells"), [("round", 2), ("floor", 2), ("ceil", 3), ("half_up", 3)])
def test_a_bar_rounds_as_told(rounding, cells):
    grid = np.zeros((1, 10), np.int8)
    kit.bar(grid[0, ::-1], 1, 4, 8, 3, rounding)
    assert kit.text(grid) == "3" * (10 - cells) + "8" * cells


@given(st.integers(3, 8), st.integers(0, 2), st.integers(0, 2), st.integers(0, 99))
def test_a_tiled_board_is_found_read_and_painted_back(size, y, x, seed):
    board = kit.scale(noise(seed, (7, 7)) % 4, size)
    grid = kit.draw(np.zeros((64, 64), np.int8), board, y, x)
    on = kit.lattice(grid)
    assert on == (size, y, x)
    rows, sprites = kit.read_tiles(grid, on)
    assert (kit.paint(np.zeros_like(grid), rows, on, sprites) == grid).all()


@given(st.integers(0, 3), st.integers(1, 4), st.integers(0, 4), st.integers(0, 6))
def test_a_turned_and_scaled_view_maps_clicks_to_cells(turns, scale, y, x):
    view, board = kit.View(5, 7, scale, 3, 9, turns), noise(0, (5, 7))
    frame = view.show(np.zeros((64, 64), np.int8), board)
    click = Action(*view.click(y, x))
    assert (view.read(frame) == board).all()
    assert (view.cell(click), frame[click.y, click.x]) == ((y, x), board[y, x])


@given(st.integers(-40, 40), st.booleans())
def test_a_scroll_is_measured_and_its_views_are_stitched(shift, sideways):
    world, (dy, dx) = noise(1, (160, 160)), (0, shift) if sideways else (shift, 0)
    before, after = world[48:112, 48:112], world[48 + dy : 112 + dy, 48 + dx : 112 + dx]
    assert kit.scroll(before, after) == (dy, dx)
    facts.load({})
    facts.learning = True
    kit.stitch("map", before)
    kit.stitch("map", after, dy, dx)
    facts.load(facts.dump())
    known = kit.recall("map", -48, -48, 160, 160)
    assert (known >= 0).sum() == 64 * (64 + abs(shift))
    assert (known == world)[known >= 0].all()


@given(st.integers(0, 99), st.integers(1, 4))
def test_frames_survive_packing(seed, count):
    frames = noise(seed, (count, 64, 64))
    assert np.array_equal(unpack(pack(list(frames))), frames)


TILES = {".": "333 333 333", "#": "555 505 555"}
WALKER = "9c9 .9. 9.9"


def test_a_tile_map_keeps_movers_out_and_counts_what_a_view_would_reveal():
    plan = ["".join(row) for row in np.random.default_rng(0).choice(list(".#"), (40, 40))]
    world = kit.paint(np.zeros((120, 120), np.int8), plan, kit.Lattice(3), TILES)

    def view(y, x):
        return kit.draw(world[30 + y : 94 + y, 30 + x : 94 + x].copy(), WALKER, 30, 30)

    def parsed():
        return TileMap("cave", view(0, 0), kit.Lattice(3), TILES, movers=[WALKER])

    facts.load({})
    first = parsed()
    assert (first[30, 30], first[0, -3], first.reveals()) == ("?", "?", 1)
    assert first.reveals((0, -6)) == 2 * 21 + 1  # two columns, and the tile under the walker
    facts.learning = True
    first.learn(view(0, -6), (0, -6))
    facts.load(facts.dump())
    later = parsed()
    assert later.reveals((0, -6)) == 0
    assert np.array_equal(later.show((0, -6)), world[30:94, 24:88])
    assert all(later[y, x] == plan[10 + y // 3][10 + x // 3] for y in range(63) for x in range(-6, 63))


def test_a_tile_map_keeps_the_first_sight_of_a_cell_and_ignores_fog():
    frame = np.full((64, 64), 3, np.int8)
    lit = np.zeros((64, 64), bool)
    lit[:6, :6] = True
    facts.load({})
    facts.learning = True
    TileMap(0, frame, kit.Lattice(3), TILES, where=lit).learn(np.full_like(frame, 8), where=np.roll(lit, 3, 1))
    world = TileMap(0, frame, kit.Lattice(3), TILES, where=lit)
    assert [world[0, x] for x in (0, 3, 6, 9)] == [".", ".", "!", "?"]
    assert world.find("!") == [(0, 6), (3, 6)]
