"""Every release must read the runs of those before it. Never remake a stored run: add one for each new format."""

import tarfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

import twin
from tests.model_server import Call, ModelServer
from tests.reliability.test_audit import forge
from twin.cli.main import app
from twin.evals.audit import audit
from twin.frames import Action
from twin.games.recordings import read_recording
from twin.graph import runs
from twin.journal.entries import FORMAT, Aim, NewerFormatError
from twin.journal.result import Result, result_of


def stored_run(number, folder):
    with tarfile.open(Path(__file__).with_name(f"format_{number}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder / "run"


@pytest.fixture
def run(tmp_path):
    """Six actions of ferry, by a scripted model, with fitted facts, notes, two stops and a resume."""
    return stored_run(1, tmp_path)


def test_it_opens_as_its_result_says(run):
    history, stored = runs.read(run), Result.model_validate_json((run / "result.json").read_bytes())
    names = stored.model_fields_set - {"run", "format"}
    assert result_of(history).model_dump(include=names) == stored.model_dump(include=names)
    assert (history.conversation.notes, len(history.twin.facts)) == ("4 sails right.", 2)


def test_it_passes_its_audit(run):
    report = audit(run)
    assert (report.findings, report.notes, report.entries) == ([], [], 31)


def test_it_exports_a_recording_that_its_twin_replays(run, tmp_path):
    recording = tmp_path / "play.jsonl"
    recording.write_text(CliRunner().invoke(app, ["export", str(run)]).stdout)
    log = read_recording(recording)
    assert [entry.action.id for entry in log] == [0, 4, 4, 4, 4, 4, 1]
    assert log[-1].digest == "46cc26171a19f4d05b5232ea82e4803f"
    assert CliRunner().invoke(app, ["check", str(run / "twin.py"), str(recording)]).exit_code == 0


def test_it_resumes_to_a_win_and_its_conversation_goes_on(run):
    history = runs.read(run)  # its twin would win alone, so a held probe is added to call on the model
    history.record(Aim("probe", "", [Action(1)], hold=True, outlasts_surprise=True))
    history.journal.close()
    with ModelServer([Call("play", {})]) as model:
        assert twin.resume(run, base_url=model.url, max_actions=100).status == "won"
    assert "sealed-2" in str(model.requests[0])
    assert runs.read(run).log[:7] == history.log and audit(run).findings == []
    assert not (run / "twin.py").exists() and (run / "latest.twin").exists()


def test_a_run_in_format_2_opens_passes_its_audit_exports_and_resumes(tmp_path):
    """Twenty actions of gusts, by a scripted model, with a watched step, draws and charges."""
    run = stored_run(2, tmp_path)
    stored = Result.model_validate_json((run / "result.json").read_bytes())
    names = stored.model_fields_set - {"run", "format"}
    assert result_of(runs.read(run)).model_dump(include=names) == stored.model_dump(include=names)
    assert audit(run).findings == []
    recording = tmp_path / "play.jsonl"
    recording.write_text(CliRunner().invoke(app, ["export", str(run)]).stdout)
    assert len(read_recording(recording)) == 21
    with ModelServer([Call("play", {})]) as model:
        assert twin.resume(run, base_url=model.url, max_actions=200).status == "won"
    assert audit(run).findings == []


def test_a_run_from_a_later_release_is_refused_by_name(run):
    forge(run, lambda entries: entries[0].update(format=FORMAT + 1), mend=True)
    for use in (runs.read, audit, twin.resume):
        with pytest.raises(NewerFormatError, match=f"format {FORMAT + 1}, from a newer Twin"):
            use(run)
