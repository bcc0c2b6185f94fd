"""What the supervisor measures, from stand-ins for /proc and the cgroup folders."""

import textwrap
from contextlib import closing

import pytest

from tests.sandbox.harness import linux_only, run
from twin.sandbox import bundle, open_sandbox
from twin.sandbox.worker import capacity
from twin.sandbox.worker.protocol import MIB

VERSION_2 = {
    "proc/self/cgroup": "0::/pod/job",
    "proc/self/mountinfo": "1 0 0:1 / {root}/groups rw shared:4 - cgroup2 cgroup2 rw",
    "groups/pod/job/memory.max": "max",
    "groups/pod/job/cpu.max": "max 100000",
    "groups/pod/memory.max": 1000 * MIB,
    "groups/pod/memory.current": 800 * MIB,
    "groups/pod/memory.stat": f"inactive_file {60 * MIB}\nactive_file {40 * MIB}",
    "groups/pod/cpu.max": "250000 100000",
}
VERSION_1 = {
    "proc/self/cgroup": "4:memory:/docker/a\n1:cpu,cpuacct:/docker/a",
    "proc/self/mountinfo": "1 0 0:1 /docker/a {root}/memory rw - cgroup cgroup rw,memory\n"
    "2 0 0:2 /docker/a {root}/cpu rw - cgroup cgroup rw,cpu,cpuacct",
    "memory/memory.limit_in_bytes": 1000 * MIB,
    "memory/memory.usage_in_bytes": 800 * MIB,
    "memory/memory.stat": f"total_inactive_file {100 * MIB}\ntotal_active_file 0",
    "cpu/cpu.cfs_quota_us": 200000,
    "cpu/cpu.cfs_period_us": 100000,
}
MACHINE = {"proc/meminfo": "MemTotal: 9000000 kB\nMemAvailable: 4096000 kB", "proc/loadavg": "0 0 0 4/99 7"}


def stand_in(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(str(text).format(root=root) + "\n")
    return root / "proc"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (MACHINE, (4000, 5)),
        (MACHINE | VERSION_2, (300, 2)),
        (MACHINE | VERSION_1, (300, 2)),
        (MACHINE | VERSION_2 | {"proc/meminfo": "MemAvailable: 102400 kB", "proc/loadavg": "0 0 0 40/99 7"}, (100, 1)),
        ({}, (capacity.NO_LIMIT / MIB, 8)),
    ],
)
def test_the_tightest_limit_counts(tmp_path, monkeypatch, files, expected):
    monkeypatch.setattr("os.cpu_count", lambda: 8)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    assert capacity.measure(stand_in(tmp_path, files)) == expected


@pytest.fixture
def small_worker(tmp_path, monkeypatch):
    """A worker that measures the stand-in in `tmp_path`, where 300 MiB are free."""
    path, proc = "twin/sandbox/worker/capacity.py", stand_in(tmp_path, MACHINE | VERSION_2)
    monkeypatch.setitem(bundle.sources(), path, bundle.sources()[path].replace('"/proc"', repr(str(proc))))
    with closing(open_sandbox("local")) as sandbox:
        yield sandbox.worker()


@linux_only
def test_a_child_is_told_the_free_memory_and_held_to_it(small_worker, tmp_path):
    code = "from twin.sandbox.worker import capacity; print(capacity.current.megabytes, len(bytes(400 << 20)) >> 20)"
    assert run(small_worker, code).startswith("MemoryError")
    stand_in(tmp_path, {"groups/pod/memory.current": 600 * MIB})
    assert run(small_worker, code) == "500.0 400"


def test_only_a_child_that_listens_is_told_that_memory_is_short(small_worker, tmp_path):
    code = """
        import signal, time
        told = []
        signal.signal(signal.SIGUSR1, lambda *_: told.append(True))
        time.sleep(0.25)
        while wait and not told:
            time.sleep(0.01)
        print(bool(told))
    """
    assert run(small_worker, "wait = False" + textwrap.dedent(code)) == "False"
    stand_in(tmp_path, {"groups/pod/memory.current": 1050 * MIB})
    assert run(small_worker, "wait = True" + textwrap.dedent(code), seconds=3) == "True"
    assert run(small_worker, "import time; time.sleep(0.25); print('well')") == "well"
