import shutil

import pytest
from playwright.sync_api import sync_playwright

import twin
from tests.metrics.scripted import MARKUP, play_scripted
from twin.changes import Change
from twin.evals.report import write_report
from twin.journal.entries import Brief, Reply, ToolResult
from twin.journal.history import History
from twin.journal.storage import Journal
from twin.version import Twin

LONG_PREDICATE = (
    "def goal_reached(state):\n" + "    state = abs(state)  # a line to make it long\n" * 40 + "    return state == 1"
)
STILL_TWIN = f"""
def parse(grid, level):
    global GRID
    GRID = grid
    return 0

def step(state, action):
    return state + 1

def render(state):
    return GRID

{LONG_PREDICATE}
"""


@pytest.fixture(scope="session")
def scripted(tmp_path_factory):
    return play_scripted(tmp_path_factory.mktemp("scripted")).run


@pytest.fixture(scope="session")
def report(scripted):
    return write_report(scripted)


@pytest.fixture(scope="session")
def unanswered(tmp_path_factory):
    """A run that stopped at its first mismatch."""
    out = tmp_path_factory.mktemp("unanswered")
    (start := out / "start.py").write_text(STILL_TWIN)
    return twin.play("maze", author="external", twin=start, max_actions=1, out=out / "run").run


@pytest.fixture
def extended(unanswered, tmp_path):
    """That run, open for more entries."""
    shutil.copytree(unanswered, tmp_path / "run")
    history = History(Journal(tmp_path / "run"))
    history.sync()
    yield history
    history.journal.close()


@pytest.fixture
def crowded(extended):
    """The report of 241 versions, of which every sixtieth is an edit, and of a halt full of markup."""
    facts, source = {}, extended.twin.source
    with extended.atomic():
        for number in range(len(extended.versions), 241):
            if number % 60:
                facts[f'{{"skin": {number}}}'] = MARKUP
                told = [Change("skin", 1, f"door {number}", cells=4)]
                extended.record(extended.twins.change_to(Twin(source, dict(facts)), "facts", "fitted", told))
            else:
                source += f"N = {number}  # {'wide ' * 60}\n"
                extended.record(extended.twins.change_to(Twin(source, dict(facts)), "model", "counting"))
        extended.record(Brief(1, MARKUP, "mismatch", MARKUP, []))
        extended.record(
            Reply(
                MARKUP,
                [{"id": "1", "name": MARKUP, "args": MARKUP}],
                "DynamicsWall",
                {"input": 10**12, "cached": 10**12},
            )
        )
        extended.record(ToolResult("1", MARKUP, []))
    return write_report(extended.journal.folder)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a report. Any error in the page, or request from it, fails the test."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))

    def opened(report, fragment=""):
        page.goto(report.as_uri() + fragment)
        return page

    yield opened
    page.close()
    assert not faults
