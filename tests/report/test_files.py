import base64
import re
import zlib

import numpy as np
import pytest
from PIL import Image, ImageColor
from typer.testing import CliRunner

import twin
from tests.arc_server import arc_server
from twin.cli.main import app
from twin.errors import BadInputError
from twin.evals.metrics import measure
from twin.evals.metrics.story import Story
from twin.evals.report import gif, render_run, write_gif, write_report
from twin.evals.report.edits import edits_of
from twin.evals.sweeps.folders import Setup
from twin.frames import PALETTE
from twin.graph import runs
from twin.version import IDENTITY, Twin


def test_the_command_writes_the_page_and_a_gif_of_the_real_frames(scripted, tmp_path):
    printed = CliRunner().invoke(app, ["report", str(scripted), "--gif", str(tmp_path / "run.gif")]).stdout
    assert printed.split() == [str(scripted / "report.html"), str(tmp_path / "run.gif")]
    assert (scripted / "report.html").read_text() == render_run(scripted)
    with Image.open(tmp_path / "run.gif") as film:
        assert film.n_frames == 44
        film.seek(9)
        pixels = np.array(film.convert("RGB"))[gif.CAPTION :: gif.ZOOM, 2 * gif.MARGIN + gif.SIDE :: gif.ZOOM]
    colours = np.array([ImageColor.getrgb(colour) for colour in PALETTE])
    assert (pixels[:64, :64] == colours[Story.read(scripted).log[10].frame]).all()


def test_a_long_runs_gif_is_sampled(scripted, tmp_path, monkeypatch):
    monkeypatch.setattr(gif, "MAX_FRAMES", 5)
    write_gif(scripted, tmp_path / "run.GIF")
    with Image.open(tmp_path / "run.GIF") as film:
        assert film.n_frames == 5


def test_figures_that_need_an_engine_appear_once_measured(tmp_path):
    twin.play("maze", max_actions=3, out=tmp_path)
    assert "twin measure" in render_run(tmp_path)
    measure(tmp_path, untaken=7)
    assert "twin measure" not in render_run(tmp_path)
    assert " / 7<" in render_run(tmp_path)


def test_a_changed_fact_is_shown_where_it_changed_and_many_are_counted(tmp_path):
    twin.play(max_actions=0, out=tmp_path)
    history, source = runs.read(tmp_path), IDENTITY.source + "# \ud800\n"
    for facts in ({"row": "a" * 999 + "old", "gone": 1}, {"row": "a" * 999 + "new"}, {str(n): n for n in range(100)}):
        history.record(history.twins.change_to(Twin(source, facts), "facts", "fitted"))
    history.journal.close()
    *_, changed, many = edits_of(Story.read(tmp_path))
    assert changed.diff == ["@@ facts @@", f"-row = …{'a' * 60}old", f"+row = …{'a' * 60}new", "-gone = 1"]
    assert (many.summary, many.diff[-1]) == ("fact \N{MULTIPLICATION SIGN}101", "@@ 93 more facts @@")
    assert render_run(tmp_path).encode().startswith(b"<!doctype html>")


def test_a_report_holds_no_cookie_packed_or_plain(tmp_path, monkeypatch):
    with arc_server(cache=tmp_path / "cache") as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        twin.play("maze", online=True, player="random", max_actions=2, out=tmp_path / "run")
    assert any(b"machine-1" in file.read_bytes() for file in (tmp_path / "run").rglob("*") if file.is_file())
    page = render_run(tmp_path / "run")
    unpacked = [zlib.decompress(base64.b64decode(part)) for part in re.findall(r'"(eJ[\w+/=]+)"', page)]
    assert b"levelStarts" in b"".join(unpacked)
    assert b"machine-1" not in b"".join([page.encode(), *unpacked])


def test_bad_input_names_its_cause_and_writes_nothing(scripted, tmp_path):
    with pytest.raises(BadInputError, match="is not a run"):
        write_report(tmp_path / "nowhere")
    with pytest.raises(BadInputError, match=r"does not end in \.gif"):
        write_gif(scripted, scripted / "twin.py")
    with pytest.raises(BadInputError, match="cannot write"):
        write_gif(scripted, tmp_path / "nowhere" / "run.gif")
    assert not list(tmp_path.iterdir())


def test_a_sweep_with_no_results_yet_says_so(tmp_path):
    Setup(settings={}).save(tmp_path)
    with pytest.raises(BadInputError, match="has no results yet"):
        write_report(tmp_path)
