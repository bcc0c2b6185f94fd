"""Each example, from another folder. examples/deploy is the project that tests/server/test_owners.py serves."""

import runpy
from pathlib import Path

import pytest

from tests.model_server import ModelServer

EXAMPLES = Path(__file__).parents[1] / "examples"
PRINTED = {
    "ablation.py": "paper",
    "evaluate.py": "ferry {'won': True, 'score': ",
    "own_author.py": "won by __main__:Librarian",
    "own_model.py": "won by reciter",
    "own_prompt.py": "ends: Before each edit",
}


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.py")))
def test_it_runs(name, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    with ModelServer([]) as langsmith:
        monkeypatch.setenv("LANGSMITH_ENDPOINT", langsmith.url)
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    assert PRINTED[name] in capfd.readouterr().out
    assert not langsmith.keys


def test_each_is_short():
    assert max(len(path.read_text().splitlines()) for path in EXAMPLES.rglob("*.py")) < 40
