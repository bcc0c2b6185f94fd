import re
from pathlib import Path

from twin.journal.entries import KINDS

ROOT = Path(__file__).parents[2]


def test_every_test_that_the_manual_cites_exists():
    page = (ROOT / "docs/reliability.md").read_text()
    tests = "".join(path.read_text() for path in Path(__file__).parent.glob("test_*.py"))
    names, paths = re.findall(r"`(test_\w+)`", page), re.findall(r"`(tests/\S+)`", page)
    assert names and [name for name in names if f"def {name}(" not in tests] == []
    assert paths and [path for path in paths if not (ROOT / path).exists()] == []


def test_the_manual_lists_every_kind_of_entry():
    listed = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/runs.md").read_text().partition("## Journal format")[2], re.M)
    assert set(listed) == set(KINDS.values())
