import shutil

import pytest

from tests.conftest import TWINS
from twin import evals
from twin.cli.playing import export


@pytest.fixture
def ferry(tmp_path, capsys):
    """A folder with a twin of a practice game and a recording of its win."""
    folder = tmp_path / "cases" / "ferry"
    folder.mkdir(parents=True)
    evals.play("ferry", twin=TWINS / "ferry.py", out=tmp_path / "won")
    for name in ("twin.py", "twin.facts.json"):
        shutil.copy(tmp_path / "won" / name, folder)
    export(tmp_path / "won")
    (folder / "play.jsonl").write_text(capsys.readouterr().out)
    return folder
