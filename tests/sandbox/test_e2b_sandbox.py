"""The real SDK against the loopback server."""

import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.sandbox.harness import (
    LANDLOCK_CALLS,
    eventually,
    has_ended,
    linux_only,
    pids,
    run,
    start_host,
    without_system_calls,
)
from twin.errors import StopRunError
from twin.sandbox import e2b, open_sandbox
from twin.sandbox.base import StateLostError
from twin.sandbox.worker import linux


@pytest.fixture
def sandbox(server, monkeypatch):
    monkeypatch.setattr(e2b, "RETRY_WAITS", (0, 0, 0))
    with closing(open_sandbox("e2b")) as sandbox:
        yield sandbox


def refusal(sandbox, key):
    with pytest.raises(StopRunError) as caught:
        sandbox.worker()
    assert caught.value.status == "error" and "\n" not in caught.value.reason
    assert key not in "".join(traceback.format_exception(caught.value))
    return caught.value.reason


def test_workers_share_one_machine_with_the_internet_off(server, sandbox):
    assert not server.machines
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: sandbox.worker(), range(2)))
    (machine,) = server.machines.values()
    assert machine.settings["allow_internet_access"] is False
    assert machine.settings["network"] == {"allowPublicTraffic": False}
    assert machine.settings["autoPause"] is False and machine.settings["timeout"] == e2b.LIFETIME_SECONDS
    assert not machine.settings["envVars"]
    sandbox.close()
    assert not server.running()


def test_a_machine_at_the_end_of_its_life_is_rebuilt_once(server, sandbox):
    first, second = sandbox.worker(), sandbox.worker()
    run(first, "pass")
    server.running()[0].expires = 0
    assert eventually(lambda: not server.running())
    with pytest.raises(StateLostError):
        run(first, "pass", fresh=False)
    assert [run(worker, "print('well')") for worker in (first, second)] == ["well", "well"]
    assert len(server.machines) == 2


def test_a_fresh_call_outlives_a_machine_that_dies_under_it(server, sandbox):
    worker = sandbox.worker()
    last_child, supervisor = pids(worker)
    code = f"import os\nwhile os.getppid() == {supervisor}: pass\nprint('well')"
    with ThreadPoolExecutor() as pool:
        call = pool.submit(run, worker, code)
        assert eventually(lambda: has_ended(last_child))
        server.kill_machines()
        assert call.result() == "well"


def test_the_lifetime_is_renewed_while_the_host_is_idle(server, sandbox, monkeypatch):
    monkeypatch.setattr(e2b, "LIFETIME_SECONDS", 2)
    worker = sandbox.worker()
    run(worker, "pass")
    (machine,) = server.machines.values()
    assert eventually(lambda: machine.renewals > 4)
    assert run(worker, "print('well')", fresh=False) == "well"


def test_a_host_that_exits_without_closing_kills_its_machine(server):
    assert start_host("opened = open_sandbox('e2b'); opened.worker()").communicate() == ("", "")
    assert len(server.machines) == 1 and not server.running()


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_passing_failure_is_retried_and_a_lasting_one_is_named(server, sandbox, status):
    server.failures = [status] * 99
    assert str(status) in refusal(sandbox, server.key)
    server.failures = [status] * (5 if status == 429 else 2)  # the SDK retries a 429 three times itself
    assert run(sandbox.worker(), "print('well')") == "well"


def test_a_final_refusal_is_not_retried(server, sandbox):
    server.failures = [403, 403]
    assert "403" in refusal(sandbox, server.key)
    assert server.failures == [403]


@pytest.mark.parametrize(("key", "reason"), [("e2b_0bad", "rejected"), ("e2b_0\nbad", "character"), ("\t", "needs")])
def test_a_bad_key_gives_one_line_without_the_key(server, sandbox, monkeypatch, key, reason):
    monkeypatch.setenv("E2B_API_KEY", key)
    assert reason in refusal(sandbox, key)
    assert not server.machines


@linux_only
def test_without_landlock_workers_cannot_reach_files_or_each_other(server, sandbox, tmp_path):
    server.wrapper = without_system_calls(*LANDLOCK_CALLS)
    lab, predictor = sandbox.worker(), sandbox.worker()
    assert run(lab, f"open({str(tmp_path / 'frames')!r}, 'w')").startswith("PermissionError")
    assert run(predictor, "open('/proc/self/status')").startswith("PermissionError")
    for pid in pids(lab):
        for code in (f"open('/proc/{pid}/mem')", f"open('/proc/{pid}/fd/0')", f"os.kill({pid}, 0)", "_socket.socket()"):
            assert run(predictor, f"import os, _socket; {code}").startswith("PermissionError")


@linux_only
def test_a_machine_that_cannot_filter_system_calls_is_refused(server, sandbox):
    server.wrapper = without_system_calls(linux.PRCTL[linux.Kernel().machine])
    assert "cannot confine" in refusal(sandbox, server.key)
