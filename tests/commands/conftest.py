import shutil

import pytest

import twin
from tests.conftest import TWINS
from twin.cli.playing import export


@pytest.fixture
def ferry(tmp_path, capsys):
    """A folder with a twin of a practice game and a recording of its win."""
    folder = tmp_path / "cases" / "ferry"
    folder.mkdir(parents=True)
    twin.play("ferry", twin=TWINS / "ferry.py", out=tmp_path / "won")
    for saved, name in (("latest.twin", "twin.py"), ("latest.facts.json", "twin.facts.json")):
        shutil.copy(tmp_path / "won" / saved, folder / name)
    export(tmp_path / "won")
    (folder / "play.jsonl").write_text(capsys.readouterr().out)
    return folder
