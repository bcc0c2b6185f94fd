from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

import twin
from tests.conftest import TWINS
from twin.errors import BadInputError
from twin.evals.audit import audit
from twin.journal.storage import Journal, JournalError, RunBusyError, row_after


def test_a_worker_with_another_disk_continues_a_run(postgres, tmp_path):
    begun = twin.play("maze", out=tmp_path / "a/moved", twin=TWINS / "maze.py", max_actions=7, journal_url=postgres)
    ended = twin.resume(tmp_path / "b/moved", max_actions=500, journal_url=postgres)
    assert (begun.actions, ended.status) == (7, "won")
    assert audit(ended.run, "local", postgres).clean
    assert not list(tmp_path.rglob("*.sqlite"))


def test_only_one_of_many_writers_takes_a_place(postgres, tmp_path):
    def claim(writer):
        with closing(Journal(tmp_path / "raced", postgres)) as journal:
            try:
                journal.append(row_after(None, "claim", {"writer": writer}))
            except RunBusyError:
                return False
            return True

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(claim, range(8))) == 1


def test_a_run_is_held_until_its_workers_connection_dies(postgres, tmp_path):
    first, second = (Journal(tmp_path / "held", f"{postgres}?application_name={name}") for name in ("first", "second"))
    with closing(first), closing(second), first.locked():
        with pytest.raises(RunBusyError), second.locked():
            pass
        with psycopg.connect(postgres) as database:
            database.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'first'"
            )
        with second.locked(), pytest.raises(JournalError):
            first.append(row_after(None, "claim", {}))


def test_a_wrong_url_names_its_cause_and_not_its_password(postgres, tmp_path):
    with pytest.raises(BadInputError, match="postgresql://") as refusal:
        twin.play(out=tmp_path / "run", journal_url="mysql://twin:hunter2@127.0.0.1/x")
    with pytest.raises(JournalError, match="absent") as failure:
        twin.play(out=tmp_path / "run", journal_url=postgres.replace("@", ":hunter2@").replace("/postgres", "/absent"))
    assert "hunter2" not in f"{refusal.value} {failure.value}"
