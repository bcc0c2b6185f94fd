"""The report, driven in Chromium and in Firefox."""

import json
import re
import shutil

import numpy as np
import pytest
from PIL import ImageColor
from playwright.sync_api import expect

import twin
from tests.conftest import TWINS
from tests.metrics.scripted import FALSE_GOAL, MARKUP, TRUE_GOAL
from tests.report.conftest import LONG_PREDICATE
from tests.report.firefox import firefox_tab
from twin.evals.metrics.story import Story
from twin.evals.report import reel, write_report
from twin.frames import PALETTE
from twin.journal.entries import Hint
from twin.version import Twin

RGB = np.array([ImageColor.getrgb(colour) for colour in PALETTE])
PIXELS = "all => all.map(canvas => canvas.getContext('2d').getImageData(0, 0, 64, 64).data.join())"
CUT_OFF = """[...document.querySelectorAll("main, h1, h2, h3, figcaption, #caption, #caption *, .tile, .overflow")]
    .filter((one) => one.scrollWidth > one.clientWidth + 1 || one.getBoundingClientRect().right > innerWidth
        || (getComputedStyle(one).overflowY === "hidden" && one.scrollHeight > one.clientHeight))
    .map((one) => one.textContent.slice(0, 40))"""
MARKED = (255, 70, 95)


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
    page.locator("#hypotheses a[href='#18']").click()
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
    page.click("#v2")
    at(page, 2)
    expect(page.locator("#cause-note")).to_contain_text("called this a win")
    expect(page.locator("#diff .removed")).to_have_text([f"- {FALSE_GOAL}"])
    expect(page.locator("#diff .added")).to_have_text([f"+ {TRUE_GOAL}", f"+ # {MARKUP}"])
    expect(page.locator("#hypotheses .pill")).to_have_text(["refuted", *["confirmed"] * 3])


def test_edits_are_listed_alone_until_asked_and_then_the_list_scrolls_through_all_versions(visit, crowded):
    page = visit(crowded, "#0")
    rows = page.get_by_role("listbox").get_by_role("option")
    expect(rows).to_have_text([re.compile(f"^v{number} ") for number in (0, 60, 120, 180, 240)])
    for number in (60, 120):
        page.keyboard.press("e")
        expect(page.locator("[aria-selected=true]")).to_contain_text(f"v{number} ")
    page.check("#with-fitted")
    page.eval_on_selector("#versions", "list => list.scrollTop = list.scrollHeight")
    expect(rows.last).to_contain_text("v240 ")
    page.click("#v239")
    expect(page.locator("#diff [data-version='239']")).to_contain_text("action 1, skin door 239, cells: 4")
    for key, number in (("ArrowUp", 238), ("PageUp", 228), ("Home", 0), ("End", 240)):
        page.keyboard.press(key)
        expect(page.locator("[aria-selected=true]")).to_contain_text(f"v{number} ")


def test_a_mismatch_shows_every_edit_that_answered_it_or_that_none_did(visit, extended):
    page = visit(write_report(extended.journal.folder), "#1")
    expect(page.locator("#edit-title")).to_contain_text("Action 1 is unanswered")
    expect(page.locator("#cause")).to_have_text("Counterexample: action 1")
    expect(page.locator("#diff")).to_be_empty()
    for line in ("A = 1", "B = 2"):
        extended.record(extended.twins.change_to(Twin(f"{extended.twin.source}{line}\n"), "model", "edited"))
    write_report(extended.journal.folder)
    page.reload()
    expect(page.locator("#diff .added")).to_have_text(["+ A = 1", "+ B = 2"])


def test_each_halt_shows_its_brief_beside_the_reply(visit, report, scripted):
    page, briefs = (
        visit(report, "#0"),
        [(n, m) for n, m in Story.read(scripted).all_messages if hasattr(m, "situation")],
    )
    for n, call in enumerate(["probe: [4]", FALSE_GOAL, TRUE_GOAL]):
        at(page, n)
        assert page.locator("#halts .brief").all_text_contents() == [brief.text for when, brief in briefs if when == n]
        expect(page.locator("#halts .call", has_text=call).first).to_be_visible()
        page.keyboard.press("h")


def test_arrows_scroll_what_has_the_focus_and_leave_the_player_alone(visit, crowded):
    page = visit(crowded, "#0")
    page.set_viewport_size({"width": 300, "height": 700})
    at(page, 0)
    page.locator("#final summary").first.press("Enter")
    expect(page.locator("#source")).to_contain_text("N = 240")
    for region in (page.locator("#source"), page.get_by_role("region", name="Cost")):
        region.press("ArrowRight")
        expect(region).not_to_have_js_property("scrollLeft", 0)
    at(page, 0)


def test_the_address_follows_playback(visit, report):
    page = visit(report, "#3")
    at(page, 3)
    page.click("#play")
    page.wait_for_url(lambda url: 3 < int(url.split("#")[1]) < 44)
    shown, addressed = page.evaluate("dispatchEvent(new Event('blur')), [scrub.value, location.hash]")
    assert addressed == f"#{shown}"
    expect(page.locator("#play")).to_have_text("Play")


def test_the_final_twin_can_be_copied_and_saved_with_its_facts(visit, crowded):
    page, final = visit(crowded), Story.read(crowded.parent).twin
    at(page, 1)
    page.context.grant_permissions(["clipboard-read"])
    page.get_by_label("Copy twin.py").press("Enter")
    expect(page.get_by_label("Copy twin.py")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == final.source
    with page.expect_download() as saved:
        page.get_by_label("Save twin.facts.json").press("Enter")
    assert json.loads(saved.value.path().read_text())["facts"] == final.facts
    assert page.text_content("#hypotheses pre") == LONG_PREDICATE


def test_the_top_of_the_page_has_the_levels_and_says_how_the_run_was_assisted(visit, extended):
    extended.record(Hint("go right"))
    extended.record(extended.twins.change_to(Twin("", {'{"memorised": 1}': [0, 0, "12. 345"]}), "facts", "fitted"))
    page = visit(write_report(extended.journal.folder))
    expect(page.locator("#levels [scope=row]")).to_have_text(["Level", "This run", "Baseline"])
    expect(page.locator("#levels")).to_be_in_viewport(ratio=1)
    assert "human" not in page.inner_text("#against").lower() + page.inner_text("#figures")
    release, given = extended.opening.release, extended.versions[0].id[:8]
    for text in (
        f"Twin {release}",
        f"twin {given}",
        "helped by a person",
        "Predicted0.0% of changed cells",
        "Memorised5 cells",
    ):
        expect(page.locator("header")).to_contain_text(text)


def test_markup_in_a_halt_or_a_fact_shows_as_text(visit, crowded):
    page = visit(crowded, "#1")
    for kind in ("brief", "reply", "call", "result"):
        expect(page.locator(f"#halts .{kind}").last).to_have_text(MARKUP)
    page.locator("#final summary").last.click()
    expect(page.locator("#facts")).to_contain_text("</script></pre><img")
    assert (page.locator("img, b").count(), page.title()) == (0, "maze-v1 · Twin")


def test_firefox_plays_it_by_keyboard_at_phone_width(report, scripted, tmp_path):
    if not (program := shutil.which("firefox")):
        pytest.skip("firefox is not installed")
    with firefox_tab(program, tmp_path) as tab:
        tab.open(report, width=390)
        tab.wait_for("player.dataset.action == 1")
        for key, n in (("ArrowRight", 2), ("l", 5), ("End", 44), ("Home", 0), ("h", 1)):
            tab.press(key)
            tab.wait_for(f"player.dataset.action == {n}")
            assert tab.evaluate(CUT_OFF) == []
        real = tab.evaluate(f"({PIXELS})([...boards.querySelectorAll('canvas')])")[1]
        assert (
            np.array(real.split(","), int).reshape(64, 64, 4)[..., :3] == RGB[Story.read(scripted).log[1].frame]
        ).all()
        for _ in range(30):
            tab.press("Tab")
            if tab.evaluate("document.activeElement.ariaLabel") == "Copy twin.py":
                break
        tab.press("Enter")
        tab.wait_for("document.activeElement.textContent != 'Copy'")
        assert tab.evaluate("document.activeElement.textContent") == "Copied"


def test_markup_in_a_twin_or_a_note_shows_as_text(visit, report):
    page = visit(report)
    at(page, 1)
    page.click("#final summary")
    for place in ("#diff", "#source", "#hypotheses", "#notes"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    assert (page.locator("img, b").count(), page.title()) == (0, "maze-v1 · Twin")


def test_it_follows_the_colour_scheme_and_fits_a_phone(visit, report):
    page, papers = visit(report), []
    page.set_viewport_size({"width": 390, "height": 700})
    at(page, 1)
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        papers.append(sum(ImageColor.getrgb(page.evaluate("getComputedStyle(document.body).backgroundColor"))))
    assert papers[0] > 600 > 150 > papers[1]
    for n in (0, 2, 44):
        page.evaluate(f"location.hash = {n}")
        at(page, n)
        assert page.evaluate(CUT_OFF) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    expect(page.locator("#hypotheses pre").first).to_have_css("overflow-wrap", "normal")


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
    twin.sweep(["maze"], twin=TWINS / "maze.py", seeds=4, jobs=1, max_actions=7, out=tmp_path, progress="nothing")
    (tmp_path / "maze-v1+seed2" / "journal.sqlite").write_text("not a database " * 100)
    shutil.rmtree(tmp_path / "maze-v1+seed3")
    page = visit(write_report(tmp_path))
    cells = page.locator("#map .cells").first.locator("span")
    expect(cells).to_have_text(["5", "2", ""])
    expect(cells).to_have_class(["par", "unfinished", "unseen"])
    expect(page.locator("#scatter circle")).to_have_class(["cleared", ""] * 2)
    expect(page.locator("#map .fault")).to_contain_text(["is damaged", "is missing"])
    expect(page.locator("#figures tr", has_text="Goal recall")).to_contain_text("77.1%")
    expect(page.locator(".tile dt")).to_contain_text(["Levels, mean of 4 seeds", "Time, all seeds"])
    page.set_viewport_size({"width": 390, "height": 700})
    assert page.evaluate(CUT_OFF) == []
    page.locator("#map a").last.click()
    expect(page.locator("header")).to_contain_text("run maze-v1+seed1")
    write_report(tmp_path / "maze-v1+seed1")
    page.reload()
    page.get_by_role("link", name="The sweep").press("Enter")
    expect(page.locator("#map")).to_be_visible()
