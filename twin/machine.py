"""What this machine has free. A worker's supervisor measures it, since confined code can open no file."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

MIB = 2**20
RESERVE_MEGABYTES = 100  # more than searches can take between two looks

# For each version of cgroups: its folder, the files of the limit and the usage, and the cache that can be reclaimed.
CGROUP_2 = ("sys/fs/cgroup", "memory.max", "memory.current", "inactive_file")
CGROUP_1 = ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")


def room(root: Path = Path("/")) -> dict[str, Any]:
    return {"megabytes": free_megabytes(root), "cores": free_cores(root)}


def short_of_memory(root: Path = Path("/")) -> bool:
    free = free_megabytes(root)
    return free is not None and free < RESERVE_MEGABYTES


def free_megabytes(root: Path) -> float | None:
    """The least that the machine, or any cgroup around this process, can still give. None if nothing says."""
    free = []
    with suppress(OSError, KeyError, ValueError):
        free.append(_table(root / "proc/meminfo")["MemAvailable:"] * 1024)
    for mount, limit, usage, cache in (CGROUP_2, CGROUP_1):
        for folder in _cgroups(root, mount):
            with suppress(OSError, KeyError, ValueError):  # no such controller, or the limit is "max"
                unused = int((folder / limit).read_text()) - int((folder / usage).read_text())
                free.append(unused + _table(folder / "memory.stat")[cache])
    return min(free) / MIB if free else None


def free_cores(root: Path) -> int:
    """Cores that this process may use and that nothing else is running on; at least one."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError, IndexError):
        others = int((root / "proc/loadavg").read_text().split()[3].partition("/")[0]) - 1
        cores = min(cores, (os.cpu_count() or 1) - others)
    for folder in _cgroups(root, CGROUP_2[0]):
        with suppress(OSError, ValueError):
            quota, period = map(int, (folder / "cpu.max").read_text().split())
            cores = min(cores, quota // period)
    return max(cores, 1)


def _cgroups(root: Path, mount: str) -> set[Path]:
    """The folders of this process's cgroups and of those above them. In a container only the top one exists."""
    folders = {root / mount}
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            own = Path(line.split(":", 2)[-1].lstrip("/"))
            folders |= {root / mount / path for path in (own, *own.parents)}
    return folders


def _table(path: Path) -> dict[str, int]:
    return {name: int(value) for name, value, *_ in map(str.split, path.read_text().splitlines())}
