"""Confinement on Linux: Landlock says which files a child reads, and seccomp takes away nearly all else."""

import ctypes
import os
import resource
import signal
import struct
from contextlib import suppress
from pathlib import Path

from twin.sandbox.worker import readable, seccomp
from twin.sandbox.worker.protocol import MEMORY_LIMIT

PRCTL = {"x86_64": 157, "aarch64": 167}
SET_PDEATHSIG, SET_DUMPABLE, SET_SECCOMP, SET_NO_NEW_PRIVS, FILTER_MODE = 1, 4, 22, 38, 2
CREATE_RULESET, ADD_RULE, RESTRICT_SELF, PATH_BENEATH = 444, 445, 446, 1
READ_FILE, READ_DIR = 1 << 2, 1 << 3
FIRST_RIGHTS = (1 << 13) - 1  # those of Landlock's first version; seccomp covers the later ones
NOBODY = 65534


class Kernel:
    def __init__(self) -> None:
        self.machine = os.uname().machine
        if self.machine not in PRCTL:
            raise OSError(f"there is no seccomp filter for {self.machine}")
        self.syscall = ctypes.CDLL(None, use_errno=True).syscall

    def call(self, name: str, *arguments: int | bytes) -> int:
        result: int = self.syscall(*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments))
        if result < 0:
            raise OSError(f"{name} is not available ({os.strerror(ctypes.get_errno())})")
        return result

    def prctl(self, option: int, first: int, second: int | bytes = 0, name: str = "prctl") -> None:
        self.call(name, PRCTL[self.machine], option, first, second, 0, 0)

    def install_filter(self, program: bytes) -> None:
        instructions = ctypes.create_string_buffer(program)
        header = struct.pack("HP", len(program) // 8, ctypes.addressof(instructions))
        self.prctl(SET_SECCOMP, FILTER_MODE, header, name="seccomp")


class LinuxConfinement:
    """Prepared once in the supervisor, so that entering it costs a child only a few system calls."""

    def __init__(self, *, disposable_machine: bool) -> None:
        self.kernel = Kernel()
        self.filter = seccomp.child_filter(self.kernel.machine)
        self.kernel.prctl(SET_NO_NEW_PRIVS, 1)
        self.kernel.prctl(SET_DUMPABLE, 0)  # shuts /proc/<pid>/mem and fd, for every child too
        self.ruleset: int | None = None
        try:
            self.ruleset = self.kernel.call("Landlock", CREATE_RULESET, struct.pack("Q", FIRST_RIGHTS), 8, 0)
        except OSError:
            if not disposable_machine:
                raise
        else:
            self._allow_libraries(self.ruleset)
        self.hides_files = self.ruleset is not None

    def enter(self) -> None:
        if self.ruleset is not None:
            self.kernel.call("Landlock", RESTRICT_SELF, self.ruleset, 0)
        elif os.getuid() == 0:
            os.setgroups([])
            os.setgid(NOBODY)
            os.setuid(NOBODY)
            self.kernel.prctl(SET_DUMPABLE, 0)
        self.kernel.prctl(SET_PDEATHSIG, signal.SIGKILL)  # sound here: the supervisor has only one thread
        inherited = resource.getrlimit(resource.RLIMIT_AS)[1]
        limit = MEMORY_LIMIT if inherited == resource.RLIM_INFINITY else min(inherited, MEMORY_LIMIT)
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        self.kernel.install_filter(self.filter)

    def over_memory_limit(self, pid: int) -> bool:
        return False  # the kernel refuses the allocation

    def _allow_libraries(self, ruleset: int) -> None:
        mapped = {line.split(maxsplit=5)[-1] for line in os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines()}
        folders = {Path(path).parent for path in mapped if readable.is_library(path)}
        self._allow(ruleset, readable.standard_library(), READ_DIR)
        for path in readable.python_files():
            self._allow(ruleset, path, READ_FILE | READ_DIR if path.is_dir() else READ_FILE)
        for library in (*readable.shared_libraries(folders), "/etc/ld.so.cache"):
            self._allow(ruleset, library, READ_FILE)

    def _allow(self, ruleset: int, path: Path | str, rights: int) -> None:
        with suppress(FileNotFoundError, PermissionError):
            descriptor = os.open(path, os.O_PATH)
            self.kernel.call("Landlock", ADD_RULE, ruleset, PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
            os.close(descriptor)
