"""The report, driven in Chromium."""

import numpy as np
import pytest
from PIL import ImageColor
from playwright.sync_api import expect

import twin
from tests.conftest import TWINS
from tests.metrics.scripted import FALSE_GOAL, MARKUP, TRUE_GOAL
from twin.evals.metrics.story import Story
from twin.evals.report import reel, write_report
from twin.frames import PALETTE
from twin.graph import runs
from twin.version import Twin

RGB = np.array([ImageColor.getrgb(colour) for colour in PALETTE])
PIXELS = "all => all.map(canvas => canvas.getContext('2d').getImageData(0, 0, 64, 64).data.join())"
MARKED = (255, 70, 95)


@pytest.fixture(scope="module")
def report(scripted):
    return write_report(scripted)


def at(page, n):
    expect(page.locator("#player")).to_have_attribute("data-action", str(n))


def boards(page, where="#boards"):
    drawn = page.eval_on_selector_all(f"{where} canvas", PIXELS)
    return [np.array(text.split(","), int).reshape(64, 64, 4)[..., :3] for text in drawn]


def test_the_boards_are_the_journals_frames_and_the_difference_is_theirs(visit, report, scripted):
    story, page = Story.read(scripted), visit(report)
    at(page, 1)
    predicted, real, difference = boards(page)
    wrong = story.log[0].frame != story.log[1].frame
    assert (predicted == RGB[story.log[0].frame]).all()
    assert (real == RGB[story.log[1].frame]).all()
    assert ((difference == MARKED).all(-1) == wrong).all()
    expect(page.locator("#caption")).to_contain_text(f"{wrong.sum()} cells wrong")
    page.keyboard.press("l")
    at(page, 5)
    _, win, next_level = boards(page)
    assert (win == RGB[story.log[5].winning_board]).all()
    assert (next_level == RGB[story.log[5].frame]).all()


def test_keys_pointer_and_links_move_through_the_game(visit, report):
    page = visit(report, "#20")
    at(page, 20)
    moves = {"ArrowRight": 21, "Shift+ArrowLeft": 11, "l": 17, "Shift+L": 5, "End": 44, "Shift+M": 1, "Home": 0}
    for key, n in (moves | {"ArrowLeft": 0, "m": 1, "v": 2}).items():
        page.keyboard.press(key)
        at(page, n)
    page.locator(".track").click()
    at(page, 22)
    page.locator("#hypotheses a", has_text="18").click()
    at(page, 18)
    page.select_option("#speed", "60")
    page.click("#play")
    at(page, 44)
    expect(page.locator("#play")).to_have_text("Play")


def test_each_version_is_a_diff_beside_its_counterexample(visit, report, scripted):
    log, page = Story.read(scripted).log, visit(report)
    at(page, 1)
    expect(page.locator("#cause")).to_have_text("Counterexample: action 1")
    before, _, real, _ = boards(page, "#counterexample")
    assert (before == RGB[log[0].frame]).all()
    assert (real == RGB[log[1].frame]).all()
    page.select_option("#versions", index=2)
    at(page, 2)
    expect(page.locator("#cause-note")).to_contain_text("called this a win")
    expect(page.locator("#diff .removed")).to_have_text([f"- {FALSE_GOAL}"])
    expect(page.locator("#diff .added")).to_have_text([f"+ {TRUE_GOAL}", f"+ # {MARKUP}"])
    expect(page.locator("#hypotheses .pill")).to_have_text(["refuted", *["confirmed"] * 3])


def test_every_one_of_many_versions_can_be_reached(visit, tmp_path):
    twin.play(max_actions=0, out=tmp_path)
    history = runs.read(tmp_path)
    history.record_all([history.twin_entry(Twin(f"N = {n}"), "person", "counting") for n in range(1, 131)])
    history.journal.close()
    page = visit(write_report(tmp_path))
    expect(page.locator("#versions")).to_have_value("130")
    for number in (70, 10, 0):
        page.select_option("#versions", str(number))
        expect(page.locator("#edit-title")).to_contain_text(f"Version {number} ")
    page.keyboard.press("v")
    expect(page.locator("#diff .added")).to_have_text("+ N = 1")


def test_markup_in_a_twin_or_a_note_shows_as_text(visit, report):
    page = visit(report)
    at(page, 1)
    for place in ("#diff", "#source", "#hypotheses", "#notes"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    assert (page.locator("img, b").count(), page.title()) == (0, "maze-v1 · Twin")


def test_it_follows_the_colour_scheme_and_fits_a_phone(visit, report):
    page, papers = visit(report), []
    page.set_viewport_size({"width": 380, "height": 700})
    at(page, 1)
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        papers.append(sum(ImageColor.getrgb(page.evaluate("getComputedStyle(document.body).backgroundColor"))))
    assert papers[0] > 600 > 150 > papers[1]
    assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_a_baseline_shows_before_and_after_across_many_chunks(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(reel, "CHUNK", 3)
    twin.play("maze", player="random", max_actions=40, out=tmp_path)
    log, page = Story.read(tmp_path).log, visit(write_report(tmp_path))
    for n in [*range(1, 41, 4), 3]:
        page.evaluate(f"location.hash = {n}")
        at(page, n)
        assert (np.array(boards(page)) == RGB[[log[n - 1].frame, log[n].frame]]).all()
    assert page.locator("#edits, #figures").count() == 0


def test_a_run_with_no_action_has_a_report(visit, tmp_path):
    twin.play(max_actions=0, out=tmp_path)
    expect(visit(write_report(tmp_path)).locator("#caption")).to_contain_text("the opening frame")


def test_a_sweep_has_a_score_map_a_dot_for_each_level_and_links_to_its_runs(visit, tmp_path):
    twin.sweep(["maze"], twin=TWINS / "maze.py", seeds=3, jobs=1, max_actions=7, out=tmp_path, progress="nothing")
    (tmp_path / "maze-v1+seed2" / "journal.sqlite").write_text("not a database " * 100)
    page = visit(write_report(tmp_path))
    cells = page.locator("#map .cells").first.locator("span")
    expect(cells).to_have_text(["5", "2", ""])
    expect(cells).to_have_class(["par", "unfinished", "unseen"])
    expect(page.locator("#scatter circle")).to_have_class(["cleared", ""] * 2)
    expect(page.locator("#map .fault")).to_contain_text("is damaged")
    page.locator("#map a").last.click()
    expect(page.locator("header")).to_contain_text("run maze-v1+seed1")
