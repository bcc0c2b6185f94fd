"""Skins, the step bar that fits itself, mends and watching."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.method.toys import ROOM, changed, played, verdict_on
from twin.changes import Span
from twin.contract import Simulator
from twin.facts import facts
from twin.fitting import Fitter
from twin.looks import looks
from twin.version import Twin

WIN = [2, 2, 4, 4, 4]
DOT, BAR = "    g[s.exit], g[s.dot] = 14, 9\n", "    bar(g[63], s.budget - s.used, s.budget, 8, 3)\n"

# The game: striped tiles, a ring that wears a hat, and a post that hides whatever passes behind it.
PICTURED = changed(
    ROOM,
    DOT,
    """    paint(g, ["ababababa"] * 9, Lattice(3), {"a": "111 121 111", "b": "444 444 445"})
    draw(g, "ccc c.c c1c", 3 * s.dot[0] - 1, 3 * s.dot[1])
    draw(g, ".d. ddd", 3 * s.dot[0] - 2, 3 * s.dot[1])
    g[:27, 4] = 7
""",
)
SKINNED = changed(
    ROOM,
    DOT,
    """    skin_tiles(g, ["ababababa"] * 9, Lattice(3))
    skin(g, "ring", 3 * s.dot[0] - 1, 3 * s.dot[1], 3, 3)
    skin(g, "hat", 3 * s.dot[0] - 2, 3 * s.dot[1], 2, 3)
    g[:27, 4] = 7
""",
)
BLOCK = changed(ROOM, DOT, "    draw(g, '999 999 999', 3 * s.dot[0], 3 * s.dot[1])\n")


def fit(source, log, **options):
    facts.load({})
    fitter = Fitter(Simulator(source), log)
    fitter.repair(0, seconds=60, **options)
    facts.load(json.loads(json.dumps(facts.dump())))  # as they are stored
    return fitter


def follow(source, log, **options):
    """Fits as in play: one entry at a time, and only at a surprise. Returns the entries that surprised."""
    facts.load({})
    fitter, surprises = Fitter(Simulator(source)), []
    for at, entry in enumerate(log):
        fitter.rehearsal.extend([entry])
        if not verdict_on(source, log[: at + 1]).clean:
            surprises.append(at)
            fitter.repair(at, seconds=60, **options)
    return surprises


def drawing(source, line):
    return changed(source, "    return g", f"    {line}\n    return g")


@settings(max_examples=12)
@given(st.lists(st.integers(1, 4), max_size=12))
def test_skins_are_learned_through_transparency_overlap_occlusion_and_the_edge(actions):
    log = played(PICTURED, actions)
    follow(SKINNED, log)
    assert verdict_on(SKINNED, log).clean


def test_skins_predict_places_that_the_log_has_not_shown():
    log = played(PICTURED, [2, 4, 4, 4, 4, 4, 2, 2, 3, 3])
    fitter = fit(SKINNED, log[:5])
    assert verdict_on(SKINNED, log).clean
    assert looks.skins["hat", 2, 3] == ".d. ddd"
    first_seen = {change.name: change.entry for change in fitter.changes}
    assert first_seen == {"('tile', 'a')": 0, "('tile', 'b')": 0, "'ring'": 0, "'hat'": 1}


def test_a_skin_on_a_board_that_is_scaled_and_turned_afterwards_is_learned():
    shown = "g = np.rot90(g[:32, :32].repeat(2, 0).repeat(2, 1))"
    log = played(drawing(PICTURED, shown), [2, 4, 4, 4, 2])
    fit(drawing(SKINNED, shown), log)
    assert verdict_on(drawing(SKINNED, shown), log).clean


def test_a_known_key_with_other_pixels_is_a_counterexample_that_names_it():
    log = played(drawing(ROOM, "g[40, 40:42] = 1 + (s.used > 2)"), [4] * 4)
    twin = drawing(ROOM, "skin(g, ('lamp', 0), 40, 40, 1, 2)")
    assert "#3 a known skin has other pixels: ('lamp', 0)" in fit(twin, log, mend=True).fault
    assert verdict_on(twin, log).first_mismatch == 3


def test_skins_cannot_hide_a_wrong_move():
    log = played(changed(PICTURED, "WALLS = set()", "WALLS = {(1, 3)}"), [2, 4, 4, 4])
    fit(SKINNED, log, mend=True)
    assert verdict_on(SKINNED, log).first_mismatch == 4


@pytest.mark.parametrize("call", ["render(s)", "step_bar(np.zeros((64, 64), np.int8), 0)"])
def test_rules_cannot_read_what_was_learned_of_the_looks(call):
    peeking = changed(SKINNED, "    dy, dx =", f"    {call}\n    dy, dx =")
    assert "only while render draws" in verdict_on(peeking, played(PICTURED, [4])).errors[1]


def test_with_skins_off_none_is_learned():
    fit(SKINNED, played(PICTURED, [4]), skins=False)
    assert not looks.skins


@pytest.mark.parametrize(
    ("place", "rounding"),
    [("g[63]", "round"), ("g[60:10:-1, 30]", "ceil"), ("g[40, ::-1], g[41, ::-1]", "floor"), ("g[:, 63]", "half_up")],
)
def test_a_step_bar_fits_its_place_direction_thickness_colours_budget_and_rounding(place, rounding):
    drawn = f"    for line in [{place}]: bar(line, s.budget - s.used, s.budget, {{}}, 3, {rounding!r})\n"
    game = changed(changed(ROOM, BAR, drawn.format("6 if 4 * s.used >= 3 * s.budget else 8")), "0, 40)", "0, BUDGET)")
    log = played(game.replace("BUDGET", "[24, 37][level]"), [1] * 15 + WIN + [1] * 30)
    twin = changed(ROOM, BAR, f"    for line in [{place}]: line[:] = 8\n    step_bar(g, s.used)\n")
    fitter = fit(twin, log)
    assert verdict_on(twin, log).clean
    budgets = {change.name: change.value.split(",")[0] for change in fitter.changes}
    assert budgets == {"bar[0]": "budget 24", "bar[1]": "budget 37"}


def test_a_step_bar_does_not_take_a_wrong_move_for_its_own():
    log = played(changed(changed(BLOCK, BAR, ""), "WALLS = set()", "WALLS = {(0, 1)}"), [4])
    twin = changed(BLOCK, BAR, "    step_bar(g, s.used)\n")
    fit(twin, log)
    assert not looks.bars


def test_a_tint_is_mended_once_and_then_predicted_elsewhere():
    tinted = drawing(BLOCK, "if s.dot[1] == 2: g[3 * s.dot[0] + 1, 7] = 11")
    pillar = "g[:30, 9] = 2"
    log = played(drawing(tinted, pillar), [2, 4, 4, 2, 2, 2, 3])
    twin = drawing(BLOCK, pillar)
    assert follow(twin, log, mend=True) == [3]
    assert verdict_on(twin, log).clean
    assert Twin(twin, facts.dump()).memorised_cells == 0


def test_a_mend_that_a_later_frame_refutes_is_narrowed():
    log = played(drawing(BLOCK, "g[40, 40] = 11 * (s.used in (2, 3))"), [4] * 6)
    assert follow(BLOCK, log, mend=True) == [2, 4]
    assert verdict_on(BLOCK, log).clean


def test_a_twin_whose_state_is_the_grid_is_mended_too():
    log = played(drawing(changed(ROOM, BAR, ""), "g[40, 40] = 11 * (s.used > 1)"), [1] * 4)
    twin = "def step(grid, action): return grid"
    assert follow(twin, log, mend=True) == [2]
    assert verdict_on(twin, log).clean


@pytest.mark.parametrize("twin", [ROOM, BLOCK])
@pytest.mark.parametrize(
    "rule", [("WALLS = set()", "WALLS = {(1, 0)}"), ("2: (1, 0)", "2: (2, 0)"), ("2: (1, 0)", "2: (1, 1)")]
)
def test_a_sprite_at_the_wrong_place_is_not_mended(twin, rule):
    log = played(changed(twin, *rule), [2])
    fit(twin, log, mend=True)
    assert not verdict_on(twin, log).clean


def test_a_surprise_that_keeps_recurring_goes_to_the_author():
    log = played(drawing(BLOCK, "g[40, 40 : 40 + s.used] = 11"), [4] * 6)
    fit(BLOCK, log, mend=True)
    assert verdict_on(BLOCK, log).first_mismatch == 4


def test_nothing_is_mended_unless_asked():
    fit(BLOCK, played(drawing(BLOCK, "g[40, 40] = s.used"), [4]))
    assert not looks.mends


def test_watching_memorises_only_inside_its_box_and_its_entries():
    mover = drawing(ROOM, "g[40, 40 + s.used] = 11 * (s.used > 0)")
    watched = [Span(1, 3, (40, 40, 1, 20))]
    fit(ROOM, played(mover, [4] * 4), watched=watched)
    assert verdict_on(ROOM, played(mover, [4] * 4)).mismatches == (4,)
    assert Twin(ROOM, facts.dump()).memorised_cells == 3
    elsewhere = played(drawing(mover, "g[41, 40] = s.used == 2"), [4] * 3)
    fit(ROOM, elsewhere, watched=watched)
    assert verdict_on(ROOM, elsewhere).first_mismatch == 2
    fit(mover, played(mover, [4] * 4), watched=watched)
    assert not looks.memorised


def test_only_facts_that_rules_can_read_change_the_rules_id():
    log = played(PICTURED, [4])
    fit(SKINNED, log)
    bare, dressed = Twin(SKINNED), Twin(SKINNED, facts.dump())
    assert (dressed.id != bare.id, dressed.rules_id, dressed.kept_across_edit()) == (True, bare.rules_id, {})
    assert Twin(SKINNED, {'["skin", "ring"]': 1}).rules_id != bare.rules_id
