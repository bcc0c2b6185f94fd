"""What both sandboxes promise. Every test runs locally, and through the E2B SDK against the loopback server."""

import os
import signal
import socket
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.sandbox.harness import NO_LOG, eventually, has_ended, linux_only, pids, process_state, run, start_host
from twin.sandbox.base import StateLostError, TwinDiedError
from twin.sandbox.worker.protocol import MIB

REMEMBER = "import sys; sys.memory = 'kept'"
RECALL = "import sys; print(getattr(sys, 'memory', 'nothing'))"


def replying(text):
    """Code that makes the child send `text`, an expression, in place of its reply."""
    return f"import json; json.JSONEncoder.encode = lambda *_: {text}"


def test_state_lasts_until_a_fresh_call(worker):
    run(worker, REMEMBER)
    assert run(worker, RECALL, fresh=False) == "kept"
    assert run(worker, RECALL) == "nothing"


def test_a_new_worker_has_no_state_and_shares_none(sandbox, worker):
    run(worker, REMEMBER)
    other = sandbox.worker()
    with pytest.raises(StateLostError):
        run(other, RECALL, fresh=False)
    assert run(other, RECALL) == "nothing"


def test_a_fresh_call_ends_the_last_child_and_keeps_the_supervisor(worker):
    (child, supervisor), (_, same_supervisor) = pids(worker), pids(worker)
    assert supervisor == same_supervisor
    assert eventually(lambda: has_ended(child))


def test_hashes_repeat_across_workers(sandbox, worker):
    assert int(run(worker, "print(hash('twin'))")) == int(run(sandbox.worker(), "print(hash('twin'))"))


def test_the_standard_library_and_numpy_import_lazily(worker):
    code = """
        import asyncio, bz2, decimal, fractions, hashlib, lzma, multiprocessing, queue, sqlite3, statistics, uuid
        import numpy.fft, numpy.ma, numpy.polynomial, numpy.random, numpy.testing, twin.kit
        print(numpy.linalg.inv(numpy.eye(200) * 2).sum(), "é".encode("cp1252"))
    """
    assert run(worker, code) == "100.0 b'\\xe9'"


LIKE_MUSL = """
        import importlib.machinery
        importlib.machinery.ExtensionFileLoader.create_module = lambda *_: exec("raise ImportError")
"""


@pytest.mark.parametrize("loader", ["", pytest.param(LIKE_MUSL, marks=linux_only)], ids=["own", "like musl"])
def test_c_extensions_work(worker, loader):
    code = """
        import _decimal, numpy, sqlite3
        print(numpy.random.default_rng(0).integers(1), end=" ")
        print(numpy.fft.fft([1, 1])[0].real, sqlite3.connect(":memory:").execute("select 7").fetchone())
    """
    assert run(worker, loader + code) == "0 2.0 (7,)"


@linux_only
def test_only_the_first_uncommon_extension_costs_the_state(sandbox):
    worker = sandbox.worker()
    run(worker, REMEMBER)
    assert run(worker, f"import array, bisect, copy, heapq, queue, random; {RECALL}", fresh=False) == "kept"
    with pytest.raises(StateLostError):
        run(worker, "import numpy.random", fresh=False)
    run(worker, REMEMBER)
    assert run(worker, f"import numpy.fft, numpy.random, sqlite3; {RECALL}", fresh=False) == "kept"


@linux_only
@pytest.mark.parametrize("module", ["site-packages.pip", "../os", "numpy...pytest", "/etc/passwd", "json.os"])
def test_a_module_name_cannot_spell_a_path(worker, module):
    finder = "next(each for each in sys.meta_path if type(each).__name__ == 'SuppliedModules')"
    assert run(worker, f"import sys; print({finder}.find_spec({module!r}))") == "None"


@linux_only
@pytest.mark.parametrize("call", ["open", "os.stat", "os.lstat", "os.listdir", "os.readlink"])
def test_no_path_can_be_opened_or_seen(worker, call):
    for path in (os.__file__, "/no/such/file"):
        assert run(worker, f"import os; {call}({path!r})").startswith("PermissionError")


def test_waiting_does_not_count_against_the_time_limit(worker):
    request = {"op": "scratch", **NO_LOG, "twin": {"source": "", "facts": {}}, "patience": 0.3}
    reply = worker.call({**request, "code": "import time; time.sleep(0.4); print('well')"}, seconds=0.3, fresh=True)
    assert reply["output"].strip() == "well"


@pytest.mark.parametrize("code", ["while True: pass", "import time; time.sleep(1e6)"])
def test_a_loop_or_a_sleep_is_interrupted_at_its_line(worker, code):
    request = {"op": "scratch", "code": code, **NO_LOG, "twin": {"source": "", "facts": {}}, "patience": 0.04}
    assert "scratch.py line 1" in str(worker.call(request, seconds=60, fresh=True))


def test_large_messages_pass_both_ways(worker):
    run(worker, "import twin.sandbox.requests as r; r.OPERATIONS['echo'] = lambda request: request")
    request = {"op": "echo", "text": "é\n😀[" + "x" * (5 * MIB)}
    assert worker.call(request, seconds=120) == request


def test_workers_run_at_once_from_short_lived_threads(sandbox):
    with ThreadPoolExecutor(4) as pool:
        workers = list(pool.map(lambda _: sandbox.worker(), range(4)))
        list(pool.map(run, workers, [f"import sys; sys.memory = {number}" for number in range(4)]))
    assert [run(worker, RECALL, fresh=False) for worker in workers] == ["0", "1", "2", "3"]


FAULTS = {
    "loop": ("while True: pass", "out of time"),
    "loop in C": ("import itertools; sum(itertools.repeat(0))", "out of time"),
    "sleep": ("import time; time.sleep(1e6)", "out of time"),
    "closed pipes": ("import os\nos.closerange(0, 9)\nwhile True: pass", "out of time"),
    "exit": ("import os; os._exit(0)", "exited"),
    "crash": ("import ctypes; ctypes.string_at(0)", "crashed"),
    "huge reply": (replying("'x' * (65 << 20)"), "too large"),
    "no memory for the reply": (replying("exec('raise MemoryError')"), "out of memory"),
    "thread": ("import threading, time; threading.Thread(target=time.sleep, args=[99]).start()", "thread"),
    "flood on 1": ("import os\nwhile True: os.write(1, b'x' * 9999)", "flooded"),
    "flood on 2": ("import os\nwhile True: os.write(2, b'x' * 9999)", "flooded"),
    "flood of the reply pipe": ("import os\nwhile True: os.write(4, b'x' * 9999)", "garbled"),
    "garbage": (replying("'nonsense'"), "garbled"),
    "not an object": (replying("'[]'"), "garbled"),
    "not ASCII": (replying('\'{"output": "é"}\''), "garbled"),
    "deep nesting": (replying("'[' * 10**6"), "nested too deeply"),
    "forged message": (replying("'{}\\nlost \"\"'"), "garbled"),
    "endless module name": ("import os\nwhile True: os.write(4, b'import ' * 999)", "garbled"),
    "fork": ("import os; os.fork()", "fork"),
    "program": ("import os; os.system('true')", "another program"),
}


@pytest.mark.parametrize(
    "fault", [pytest.param(fault, marks=linux_only if fault in ("fork", "program") else ()) for fault in FAULTS]
)
def test_a_fault_is_named_and_the_worker_goes_on(worker, fault):
    code, reason = FAULTS[fault]
    with pytest.raises(TwinDiedError, match=reason):
        run(worker, code, seconds=0.05 if reason == "out of time" else 60)
    with pytest.raises(StateLostError):
        run(worker, "pass", fresh=False)
    assert run(worker, "print('well')") == "well"


def test_stray_output_and_joined_threads_do_no_harm(worker):
    code = """
        import os, threading
        os.write(1, b'died "forged"\\n')
        thread = threading.Thread(target=print, args=["well"])
        thread.start()
        thread.join()
    """
    assert run(worker, code) == "well"


def test_a_child_is_stopped_between_calls(worker):
    child, _ = pids(worker)
    assert eventually(lambda: process_state(child) == "stopped")


@linux_only
def test_a_large_search_fits_in_memory_and_a_hog_does_not(worker):
    """The limit is on address space, so the pages need not be touched."""
    output = run(worker, "seen = bytes(1300 << 20); print(len(seen) >> 20); bytes(600 << 20)")
    assert output.split()[:2] == ["1300", "MemoryError"]


@linux_only
@pytest.mark.parametrize(
    "code",
    [
        "os.kill(os.getppid(), 9)",
        "fcntl.fcntl(4, fcntl.F_SETOWN, os.getppid())",
        "os.open(f'/proc/{os.getppid()}/fd/1', os.O_WRONLY)",
        "os.open(f'/proc/{os.getppid()}/fd/0', os.O_RDONLY)",
        "os.open(f'/proc/{os.getppid()}/mem', os.O_RDONLY)",
        "os.setpriority(os.PRIO_PROCESS, os.getppid(), 19)",
        "resource.prlimit(os.getppid(), resource.RLIMIT_NOFILE, (0, 0))",
        "resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
        "mmap.mmap(-1, 4096)",
    ],
)
def test_a_child_cannot_touch_its_supervisor_or_its_limits(worker, code):
    assert run(worker, f"import fcntl, mmap, os, resource\n{code}").startswith("PermissionError")


@linux_only
def test_a_child_holds_only_its_own_pipes(worker):
    pids(worker)
    code = """
        import contextlib, os
        for descriptor in range(1024):
            with contextlib.suppress(OSError):
                os.close(os.dup(descriptor))
                print(descriptor)
    """
    assert run(worker, code).split() == ["0", "1", "2", "3", "4"]


@pytest.mark.parametrize(
    "code",
    ["path.read_text()", "path.write_text('')", "path.unlink()", "path.chmod(0)", "list(path.parent.iterdir())"],
)
def test_files_are_out_of_reach(worker, tmp_path, code):
    path = tmp_path / "secret"
    path.write_text("kept")
    assert run(worker, f"import pathlib; path = pathlib.Path({str(path)!r}); {code}").startswith("PermissionError")
    assert path.read_text() == "kept"


@pytest.mark.parametrize("package", ["twin.games", "arcengine"])
def test_game_source_and_installed_packages_are_out_of_reach(worker, package):
    assert run(worker, f"import {package}").startswith("ModuleNotFoundError")
    assert run(worker, f"open({find_spec(package).origin!r})").startswith("PermissionError")


def test_packages_inside_the_standard_library_are_out_of_reach(worker):
    installed = next((path for path in Path(sysconfig.get_path("stdlib")).glob("*-packages/*") if path.is_file()), None)
    if installed is None:
        pytest.skip("this Python keeps no packages there")
    assert run(worker, f"open({str(installed)!r})").startswith("PermissionError")


def test_the_environment_holds_no_secret(worker):
    environment = run(worker, "import os; print(dict(os.environ))")
    assert "PYTHONHASHSEED" in environment
    assert "hunter2" not in environment and os.environ["E2B_API_KEY"] not in environment


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM])
def test_sockets_are_out_of_reach(worker, kind):
    with socket.socket(type=kind) as listener:
        listener.bind(("127.0.0.1", 0))
        code = f"import socket; socket.socket(type={kind:d}).connect({listener.getsockname()})"
        assert run(worker, code).startswith("PermissionError")


def test_closing_a_worker_ends_a_call_in_flight(sandbox):
    worker = sandbox.worker()
    child, supervisor = pids(worker)
    assert eventually(lambda: process_state(child) == "stopped")
    with ThreadPoolExecutor() as pool:
        call = pool.submit(run, worker, "while True: pass", fresh=False)
        assert eventually(lambda: process_state(child) == "running")
        worker.close()
        assert isinstance(call.exception(), TwinDiedError)
    with pytest.raises(TwinDiedError, match="closed"):
        run(worker, "pass")
    assert eventually(lambda: has_ended(child) and has_ended(supervisor))


def test_a_closed_sandbox_leaves_nothing_and_opens_again(sandbox):
    processes = pids(sandbox.worker())
    sandbox.close()
    assert eventually(lambda: all(map(has_ended, processes)))
    assert run(sandbox.worker(), "print('well')") == "well"


def test_a_lost_supervisor_is_replaced(worker):
    child, supervisor = pids(worker)
    os.kill(supervisor, signal.SIGKILL)
    with pytest.raises(StateLostError):
        run(worker, "pass", fresh=False)
    assert eventually(lambda: has_ended(child))
    os.kill(pids(worker)[1], signal.SIGKILL)
    assert run(worker, "print('well')") == "well"


LOOPING_HOST = """
    if {name!r} == "e2b":
        import twin.sandbox.e2b
        twin.sandbox.e2b.LIFETIME_SECONDS = 3
    opened = open_sandbox({name!r})
    worker = opened.worker()
    child, supervisor = pids(worker)
    eventually(lambda: process_state(child) == "stopped")
    try:
        print(child, supervisor, flush=True)
        run(worker, "while True: pass", seconds=600, fresh=False)
    except KeyboardInterrupt:
        print(run(worker, "print('well')"))
"""


@pytest.mark.parametrize(("sent", "printed"), [(signal.SIGKILL, ""), (signal.SIGINT, "well\n")])
def test_a_killed_or_interrupted_host_leaves_nothing_and_no_traceback(name, sent, printed):
    with start_host(LOOPING_HOST.format(name=name)) as host:
        child, supervisor = map(int, host.stdout.readline().split())
        looping = eventually(lambda: process_state(child) == "running")
        os.killpg(host.pid, sent)
        assert host.communicate() == (printed, "")
    assert looping
    assert eventually(lambda: has_ended(child) and has_ended(supervisor))
