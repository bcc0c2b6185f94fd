"""Confinement on macOS: the host starts the whole worker under `sandbox-exec`, and a child adds what it can."""

import ctypes
import resource
import struct
import sys
from pathlib import Path

from twin.sandbox.worker import readable
from twin.sandbox.worker.protocol import MEMORY_LIMIT

PROFILE = """(version 1)
(deny default)
(allow process-fork file-read-metadata)
(allow signal process-info* (target self) (target children))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
    (sysctl-name "kern.hostname") (sysctl-name "kern.version") (sysctl-name "kern.usrstack64"))
(allow file-read-data (literal "/") (literal "/dev/null") (literal "/dev/urandom") (literal (param "STDLIB")))
(allow file-read* file-map-executable (subpath "/usr/lib") (subpath "/System/Library")
    (subpath "/System/Volumes/Preboot/Cryptexes") (regex #"\\.dylib$") {readable})
(allow process-exec file-read* file-map-executable {programs})
"""
RUSAGE_SIZE, TIMES_OFFSET, FOOTPRINT_OFFSET = 96, 16, 72  # in struct rusage_info_v0


def sandbox_exec(python: Path) -> list[str]:
    """The start of a command line. Paths go in as parameters, so that none is read as part of the profile."""
    framework = [Path(sys.base_prefix, "Python"), Path(sys.base_prefix, "Resources", "Python.app")]
    files = {f"FILE{index}": path for index, path in enumerate(readable.python_files())}
    programs = {f"PROGRAM{index}": path for index, path in enumerate([python, *framework])}
    profile = PROFILE.format(
        readable=" ".join(f'(subpath (param "{name}"))' for name in files),
        programs=" ".join(f'(subpath (param "{name}"))' for name in programs),
    )
    parameters = {"STDLIB": readable.standard_library(), **files, **programs}
    return [
        "/usr/bin/sandbox-exec",
        *(f"-D{name}={path.resolve()}" for name, path in parameters.items()),
        "-p",
        profile,
    ]


class MacConfinement:
    allows_no_files = False

    def __init__(self) -> None:
        self.system = ctypes.CDLL(None)
        timebase = (ctypes.c_uint32 * 2)()
        self.system.mach_timebase_info(timebase)
        self.seconds_per_tick: float = timebase[0] / timebase[1] / 1e9

    def enter(self) -> None:
        resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    def limit_memory(self, pid: int, free: int) -> int:
        return max(min(free, MEMORY_LIMIT - self._footprint(pid)), 0)

    def over_memory_limit(self, pid: int) -> bool:
        """Watched from outside, because macOS does not enforce a limit on address space."""
        return self._footprint(pid) > MEMORY_LIMIT

    def cpu_seconds(self, pid: int) -> float:
        ticks: int = sum(struct.unpack_from("QQ", self._usage(pid), TIMES_OFFSET))  # in user and in system code
        return ticks * self.seconds_per_tick

    def _footprint(self, pid: int) -> int:
        return int(struct.unpack_from("Q", self._usage(pid), FOOTPRINT_OFFSET)[0])

    def _usage(self, pid: int) -> bytes:
        usage = ctypes.create_string_buffer(RUSAGE_SIZE)
        self.system.proc_pid_rusage(pid, 0, usage)
        return usage.raw
