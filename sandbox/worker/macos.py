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
RUSAGE_SIZE, FOOTPRINT_OFFSET = 96, 72  # in struct rusage_info_v0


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
    hides_files = True

    def __init__(self) -> None:
        self.system = ctypes.CDLL(None)

    def enter(self) -> None:
        resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    def over_memory_limit(self, pid: int) -> bool:
        """Watched from outside, because macOS does not enforce a limit on address space."""
        usage = ctypes.create_string_buffer(RUSAGE_SIZE)
        self.system.proc_pid_rusage(pid, 0, usage)
        return bool(struct.unpack_from("Q", usage, FOOTPRINT_OFFSET)[0] > MEMORY_LIMIT)
