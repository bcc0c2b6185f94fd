import re
from pathlib import Path

from twin.graph import graph

ROOT = Path(__file__).parent.parent


def test_the_diagram_is_the_real_graph():
    drawn = re.findall(r"^ +(\w+) [-=]+>(?:\|.*\|)? (\w+)$", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    assert set(drawn) == {(edge.source, edge.target) for edge in graph.get_graph().edges if edge.target != "__end__"}


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    pages = sorted((ROOT / "docs").glob("*.md"))
    for page in [ROOT / "README.md", *pages]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    assert [page.name for page in pages if f"docs/{page.name}" not in (ROOT / "README.md").read_text()] == []
