"""A run's process is killed, interrupted or left without disk, and the run is resumed."""

import os
import resource
import signal
import threading
from functools import partial

import pytest

import twin
from tests.arc_server import KEY
from tests.model_server import Hang
from tests.reliability.killing import KillAt, actions_of, descendants, next_step
from tests.sandbox.harness import eventually, has_ended, linux_only
from twin.frames import Action
from twin.graph import runs
from twin.journal.entries import Claim, ToolResult
from twin.journal.history import History
from twin.journal.spare import FILENAME as SPARE
from twin.journal.storage import Journal, RunBusyError

UNDISTURBED = KillAt()


@pytest.fixture
def trials(online_trials):
    online_trials.new_run()
    return online_trials


def finish(trials):
    result, _ = trials.life(UNDISTURBED)
    trials.check_ended(result)
    return result


def test_seeded_kills_of_a_local_run_lose_and_repeat_nothing(local_trials):
    local_trials.kill(5, signal.SIGKILL, seed=0)
    assert local_trials.places.total() == 5


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_after_seeded_kills_the_servers_log_equals_the_journal(online_trials, number):
    before = online_trials.places.total()
    online_trials.kill(4, number, seed=number)
    assert online_trials.places.total() == before + 4


def test_a_kill_while_the_reply_is_on_its_way_stops_the_run_and_names_the_action(trials):
    trials.arc.fail(lambda: os.kill(trials.process.pid, signal.SIGKILL), applied=True, skip=3)
    assert trials.life(UNDISTURBED) == []
    assert finish(trials).reason.startswith("action 3 (1) was applied, but its frame is lost")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_request_to_stop_waits_for_the_reply_that_is_on_its_way(trials, number):
    trials.arc.fail(lambda: os.kill(trials.process.pid, number), applied=True, skip=3)
    trials.life(UNDISTURBED)
    assert trials.process.exitcode == (0 if number == signal.SIGINT else -number)
    assert actions_of(runs.read(trials.folder)) == trials.arc.actions() == actions_of(trials.whole)[:3]
    assert finish(trials).status == "won"


def test_ctrl_c_does_not_lose_the_one_opening_that_competition_mode_allows(trials, monkeypatch):
    monkeypatch.setitem(trials.settings, "competition", True)
    trials.arc.fail(lambda: os.kill(trials.process.pid, signal.SIGINT), applied=True)
    trials.life(UNDISTURBED)
    assert len(runs.read(trials.folder).log) == 1


def test_ctrl_c_does_not_wait_for_a_model_that_is_thinking(trials, monkeypatch):
    workers = []

    def interrupt(_request):
        workers.extend(descendants(trials.process.pid))
        os.kill(trials.process.pid, signal.SIGINT)
        return Hang()

    monkeypatch.setattr(trials.model, "script", interrupt)
    trials.life(UNDISTURBED)
    assert (len(trials.model.requests), runs.read(trials.folder).conversation.turns) == (1, 0)
    assert workers and eventually(lambda: all(map(has_ended, workers)))


def die_before_result(number, _report):
    record, results = History.record, iter(range(1, 100))

    def recording(history, entry):
        if isinstance(entry, ToolResult) and next(results) == number:
            os.kill(os.getpid(), signal.SIGKILL)
        record(history, entry)

    History.record = recording


@pytest.mark.parametrize("number", [1, 4], ids=["probe", "patch"])
def test_a_tool_call_that_was_cut_off_takes_effect_once_and_its_reply_is_not_bought_again(local_trials, number):
    local_trials.new_run()
    assert local_trials.life(partial(die_before_result, number)) == []
    assert finish(local_trials).status == "won"


def fill_the_disk(pid):
    """From now on no file can be written past its first 32 KB, and the journal is longer than that."""
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (2**15, 2**15))


@linux_only
@pytest.mark.parametrize("awaited", ["answer", "reply"])
def test_what_arrives_once_the_disk_is_full_is_kept(trials, monkeypatch, awaited):
    def replying(request):
        if len(trials.model.requests) == 2:
            fill_the_disk(trials.process.pid)
        return next_step(request)

    if awaited == "answer":
        trials.arc.fail(lambda: fill_the_disk(trials.process.pid), applied=True, skip=9)
    else:
        monkeypatch.setattr(trials.model, "script", replying)
    stopped, _ = trials.life(UNDISTURBED)
    assert stopped.status == "error" and "journal" in stopped.reason
    assert finish(trials).status == "won"
    assert not (trials.folder / SPARE).exists()


def test_a_second_process_is_refused_while_the_first_plays(trials):
    refusals = []

    def join_in():
        with pytest.raises(RunBusyError) as refusal:
            twin.resume(trials.folder)
        refusals.append(str(refusal.value))

    trials.arc.fail(join_in, skip=2)
    assert finish(trials).status == "won"
    assert refusals == [f"run {trials.folder.name} is being played by another process"]


def test_a_node_dispatched_twice_at_once_is_refused(tmp_path):
    from twin.graph import Context, graph

    refusals, context = [], Context(out=tmp_path, author="builtin", max_actions=3)

    def dispatch():
        with pytest.raises(RunBusyError) as refusal:
            graph.invoke({"run_id": tmp_path.name}, context=context)
        refusals.append(refusal.value)

    def from_within_a_node(event):
        if event["node"] == "ExecuteChecked" and not refusals:
            second = threading.Thread(target=dispatch)
            second.start()
            second.join()

    assert twin.play(out=tmp_path, author="builtin", max_actions=3, on_progress=from_within_a_node).actions == 3
    assert len(refusals) == 1


def test_only_one_writer_can_claim_an_action_even_with_no_lock(tmp_path):
    twin.play(out=tmp_path, author="builtin", max_actions=0)
    first, second = History(Journal(tmp_path)), History(Journal(tmp_path))
    first.sync()
    second.sync()
    first.record(Claim(1, Action(1), "probe", ""))
    with pytest.raises(RunBusyError, match="written to by another process"):
        second.record(Claim(1, Action(2), "probe", ""))
    assert (runs.read(tmp_path).playthrough.claim.action.id, second.playthrough.claim) == (1, None)


def test_no_key_is_in_the_folder_of_an_online_run(online_trials):
    files = [path for path in online_trials.whole.journal.folder.rglob("*") if path.is_file()]
    assert len(files) > 4 and not any(KEY.encode() in path.read_bytes() for path in files)
