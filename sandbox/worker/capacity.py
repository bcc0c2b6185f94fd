"""The memory and cores that are free for a child. The supervisor measures them, because a child can read no file."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from twin.sandbox.worker.protocol import MEMORY_LIMIT, MIB

PROC = Path("/proc")
# For cgroup v2 and v1: the files of the limit and the usage, and the prefix of the totals in memory.stat.
MEMORY_FILES = (("memory.max", "memory.current", ""), ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"))
RESERVE_MEGABYTES = 100  # with less free than this, a child in a call gets SIGUSR1, so that a search can stop growing
NO_LIMIT = 1 << 60  # cgroup v1 writes "no limit" as a number above this


class Capacity(NamedTuple):
    megabytes: float  # that may still be allocated
    cores: int  # that nothing else is using, and at least one


current = Capacity(MEMORY_LIMIT / MIB, 1)  # in a child, replaced before every request


def measure(proc: Path = PROC) -> Capacity:
    """Whatever this system does not report counts as no limit."""
    memory, cores = [NO_LIMIT], [allowed_cores()]
    with suppress(OSError, ValueError, KeyError):
        memory.append(_table(proc / "meminfo")["MemAvailable:"] * 1024)
    with suppress(OSError, ValueError, IndexError):
        others_running = int(_words(proc / "loadavg")[3].split("/")[0]) - 1
        cores.append((os.cpu_count() or 1) - others_running)
    for group in _control_groups(proc):
        memory += _memory_left(group)
        cores += _core_quota(group)
    return Capacity(max(min(memory), 0) / MIB, max(min(cores), 1))


def allowed_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _control_groups(proc: Path) -> list[Path]:
    """The folders of this process's cgroups and of their ancestors, since a limit on any of them applies."""
    groups: list[Path] = []
    with suppress(OSError, ValueError):
        mounts = [line.split() for line in _lines(proc / "self/mountinfo") if " - cgroup" in line]
        for line in _lines(proc / "self/cgroup"):
            _, controllers, path = line.split(":", 2)
            names = set(controllers.split(",")) & {"memory", "cpu"}
            for _, _, _, root, mount, *_, kind, _, options in mounts:
                if names & set(options.split(",")) if controllers else kind == "cgroup2":
                    below = Path(path).relative_to(root) if Path(path).is_relative_to(root) else Path()
                    groups += [mount / folder for folder in (below, *below.parents)]
    return groups


def _memory_left(group: Path) -> list[int]:
    for limit_file, usage_file, prefix in MEMORY_FILES:
        with suppress(OSError, ValueError, IndexError):
            if (limit := int(_words(group / limit_file)[0])) < NO_LIMIT:
                return [limit - int(_words(group / usage_file)[0]) + _file_cache(group, prefix)]
    return []


def _file_cache(group: Path, prefix: str) -> int:
    """Usage includes cached files, which the kernel gives up when memory is needed."""
    with suppress(OSError, ValueError, KeyError):
        totals = _table(group / "memory.stat")
        return totals[f"{prefix}inactive_file"] + totals[f"{prefix}active_file"]
    return 0


def _core_quota(group: Path) -> list[int]:
    for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = (int(word) for name in files for word in _words(group / name))
            if quota > 0:
                return [quota // period]
    return []


def _lines(path: Path) -> list[str]:
    return os.fsdecode(path.read_bytes()).splitlines()


def _words(path: Path) -> list[str]:
    return os.fsdecode(path.read_bytes()).split()


def _table(path: Path) -> dict[str, int]:
    return {name: int(value) for name, value, *_ in map(str.split, _lines(path))}
