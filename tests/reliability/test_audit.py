"""Each forgery is tried as it is, and again with every hash, head and copy mended to match."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from typer.testing import CliRunner

import twin
from tests.conftest import TWINS
from twin.cli.main import app
from twin.evals.audit import audit
from twin.frames import digest, pack, unpack
from twin.journal.storage import FILENAME, link
from twin.version import IDENTITY


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("honest")
    assert twin.play("maze", out=folder, twin=TWINS / "maze.py").status == "won"
    return folder


@pytest.fixture
def run(honest, tmp_path):
    return shutil.copytree(honest, tmp_path / "run")


def forge(folder, change, mend):
    with closing(sqlite3.connect(folder / FILENAME)) as database, database:
        rows = database.execute("select seq, kind, body, hash from twin_journal order by seq")
        entries = [{"seq": seq, "kind": kind, "hash": hash, **json.loads(body)} for seq, kind, body, hash in rows]
        change(entries)
        database.execute("delete from twin_journal")
        previous, head, actions = "", "", 0
        for place, body in enumerate(entries):
            seq, kind, hash = body.pop("seq"), body.pop("kind"), body.pop("hash")
            actions += kind == "claim"
            body |= {name: value for name, value in (("head", head), ("n", actions)) if mend and name in body}
            text = json.dumps(body, separators=(",", ":"))
            if mend:
                seq, hash = place, link(previous, kind, text)
            previous, head = hash, hash if "transition" in body else head
            database.execute("insert into twin_journal values ('', ?, ?, ?, ?)", (seq, kind, text, hash))
    if mend:
        for copy in [folder / "result.json", *folder.rglob("*.twin")]:
            copy.unlink()


def nth(entries, kind, number):
    return [entry for entry in entries if entry["kind"] == kind][number - 1]


def one_cell_changed(packed):
    frame = unpack(packed)[0].copy()
    frame[0, 0] ^= 1
    return digest(frame), pack([frame])


def edit_a_frame(entries):
    transition = nth(entries, "answer", 8)["transition"]
    transition[5:7] = one_cell_changed(transition[6])


def edit_a_prediction(entries):
    claim = nth(entries, "claim", 8)
    claim["frame"] = one_cell_changed(claim["frame"])[1]


def delete_an_action(entries):
    at = entries.index(nth(entries, "claim", 8))
    del entries[at : at + 2]


def swap_the_twin(entries):
    nth(entries, "twin", 1).update(source=IDENTITY.source, id=IDENTITY.id)
    for entry in entries:
        entry.update({"twin": IDENTITY.id} if entry["kind"] == "claim" else {})


def test_an_honest_run_is_clean_and_stays_so_when_rewritten_unchanged(run):
    report = audit(run)
    assert (report.findings, report.notes, report.actions, report.score) == ([], [], 44, 100)
    forge(run, lambda entries: None, mend=True)
    assert audit(run).clean


@pytest.mark.parametrize(
    ("change", "mend", "finding"),
    [
        (edit_a_frame, False, "entry 17 does not match its hash"),
        (edit_a_frame, True, "action 9 was taken under a twin that does not replay action 8"),
        (delete_an_action, False, "entry 16 is missing"),
        (delete_an_action, True, "the prediction for action 8 is not its twin's"),
        (swap_the_twin, False, "entry 1 does not match its hash"),
        (swap_the_twin, True, "the prediction for action 1 is not its twin's"),
        (edit_a_prediction, True, "the prediction for action 8 is not its twin's"),
        (
            lambda entries: entries.remove(nth(entries, "claim", 8)),
            True,
            "action 8 was not claimed before it was taken",
        ),
        (lambda entries: nth(entries, "answer", 8).pop("transition"), True, "entry 17 is malformed: TypeError"),
        (lambda entries: [entries.pop() for _ in range(9)], False, "result.json ends on a log of 44 actions that"),
    ],
)
def test_a_forged_journal_is_caught(run, change, mend, finding):
    forge(run, change, mend)
    assert audit(run).findings[0].startswith(finding)


@pytest.mark.parametrize(
    ("name", "old", "new", "finding"),
    [
        ("latest.twin", "TILE = 6", "TILE = 7", "latest.twin is not the journal's twin"),
        ("twins/v0000.twin", "TILE = 6", "TILE = 7", "'twins/v0000.twin' is not the journal's twin"),
        ("result.json", '"actions": 44', '"actions": 40', "result.json: actions is 40, not 44"),
    ],
)
def test_a_forged_copy_is_caught(run, name, old, new, finding):
    (run / name).write_text((run / name).read_text().replace(old, new))
    assert audit(run).findings == [finding]


def test_the_command_exits_1_on_a_finding_and_resume_refuses_the_run(run):
    assert CliRunner().invoke(app, ["audit", str(run)]).exit_code == 0
    forge(run, edit_a_frame, mend=False)
    outcome = CliRunner().invoke(app, ["audit", str(run), "--json"])
    assert (outcome.exit_code, json.loads(outcome.stdout)["clean"]) == (1, False)
    with pytest.raises(ValueError, match="was altered at entry 17"):
        twin.resume(run)


def test_a_damaged_file_is_a_finding(run):
    journal = run / FILENAME
    journal.write_bytes(journal.read_bytes()[:9000])
    assert "is damaged" in audit(run).findings[0]
