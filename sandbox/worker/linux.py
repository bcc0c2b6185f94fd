"""Confinement on Linux: a seccomp filter leaves a child its memory, its clocks and the pipes that it was born with."""

import ctypes
import os
import resource
import signal
import struct
import time
from contextlib import suppress
from pathlib import Path

from twin.sandbox.worker import seccomp
from twin.sandbox.worker.protocol import MEMORY_LIMIT, MIB

PRCTL = {"x86_64": 157, "aarch64": 167}
SET_PDEATHSIG, SET_DUMPABLE, SET_SECCOMP, SET_NO_NEW_PRIVS, FILTER_MODE = 1, 4, 22, 38, 2
LEAST_ROOM = 32 * MIB  # so that a child on a full machine can still read a request and say what went wrong


class Kernel:
    def __init__(self) -> None:
        self.machine = os.uname().machine
        if self.machine not in PRCTL:
            raise OSError(f"there is no seccomp filter for {self.machine}")
        self.syscall = ctypes.CDLL(None, use_errno=True).syscall

    def prctl(self, option: int, first: int, second: int | bytes = 0, name: str = "prctl") -> None:
        arguments = PRCTL[self.machine], option, first, second, 0, 0
        if self.syscall(*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)) < 0:
            raise OSError(f"{name} is not available ({os.strerror(ctypes.get_errno())})")

    def install_filter(self, program: bytes) -> None:
        instructions = ctypes.create_string_buffer(program)
        header = struct.pack("HP", len(program) // 8, ctypes.addressof(instructions))
        self.prctl(SET_SECCOMP, FILTER_MODE, header, name="seccomp")


class LinuxConfinement:
    """Prepared once in the supervisor, so that entering it costs a child only a few system calls."""

    allows_no_files = True

    def __init__(self) -> None:
        self.kernel = Kernel()
        self.filter = seccomp.child_filter(self.kernel.machine)
        self.kernel.prctl(SET_NO_NEW_PRIVS, 1)
        self.kernel.prctl(SET_DUMPABLE, 0)  # no core dumps and no debuggers, for every child too
        inherited = resource.getrlimit(resource.RLIMIT_AS)[1]
        self.ceiling = MEMORY_LIMIT if inherited == resource.RLIM_INFINITY else min(inherited, MEMORY_LIMIT)

    def enter(self) -> None:
        self.kernel.prctl(SET_PDEATHSIG, signal.SIGKILL)  # it follows the forking thread, the supervisor's only one
        self.kernel.install_filter(self.filter)

    def limit_memory(self, pid: int, free: int) -> int:
        held = 0
        with suppress(OSError):  # /proc may be missing, or hide other processes
            held = int(Path(f"/proc/{pid}/statm").read_bytes().split()[0]) * resource.getpagesize()
        limit = min(held + max(free, LEAST_ROOM), self.ceiling) if held else self.ceiling
        with suppress(ProcessLookupError):  # the exchange that follows says how it ended
            resource.prlimit(pid, resource.RLIMIT_AS, (limit, self.ceiling))
        return max(min(limit - held, free), 0)

    def over_memory_limit(self, pid: int) -> bool:
        return False  # the kernel refuses the allocation

    def cpu_seconds(self, pid: int) -> float:
        with suppress(OSError):
            return time.clock_gettime(~pid << 3 | 2)  # the clock that clock_getcpuclockid(3) gives
        return 0.0
