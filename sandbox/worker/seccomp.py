"""The system calls that a child may make, as a seccomp filter. Any other fails with `PermissionError`.

None of them takes a path, so a child cannot open a file or learn that one exists.
"""

import errno
import struct

# The kernel's name for each machine, in the order of the numbers below.
ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}

# fmt: off
ALLOWED = {
    "read": (0, 63), "write": (1, 64), "readv": (19, 65), "writev": (20, 66), "pread64": (17, 67), "lseek": (8, 62),
    "close": (3, 57), "dup": (32, 23), "dup2": (33, None), "dup3": (292, 24), "fstat": (5, 80), "getcwd": (79, 17),
    "brk": (12, 214), "munmap": (11, 215), "mremap": (25, 216), "mprotect": (10, 226),
    "rt_sigaction": (13, 134), "rt_sigprocmask": (14, 135), "rt_sigreturn": (15, 139), "sigaltstack": (131, 132),
    "alarm": (37, None), "getitimer": (36, 102), "setitimer": (38, 103), "restart_syscall": (219, 128),
    "futex": (202, 98), "set_robust_list": (273, 99), "rseq": (334, 293),
    "sched_yield": (24, 124), "sched_getaffinity": (204, 123),
    "clock_gettime": (228, 113), "clock_getres": (229, 114), "gettimeofday": (96, 169), "time": (201, None),
    "nanosleep": (35, 101), "clock_nanosleep": (230, 115),
    "poll": (7, None), "ppoll": (271, 73), "select": (23, None), "pselect6": (270, 72),
    "getpid": (39, 172), "getppid": (110, 173), "gettid": (186, 178),
    "getuid": (102, 174), "geteuid": (107, 175), "getgid": (104, 176), "getegid": (108, 177),
    "getrandom": (318, 278), "uname": (63, 160), "sysinfo": (99, 179), "getrusage": (98, 165), "times": (100, 153),
    "exit": (60, 93), "exit_group": (231, 94),
}
FATAL = {"fork": (57, None), "vfork": (58, None), "execve": (59, 221), "execveat": (322, 281)}
CHECKED = {
    "fcntl": (72, 25), "mmap": (9, 222), "madvise": (28, 233),
    "prlimit64": (302, 261), "clone": (56, 220), "clone3": (435, 435),
}
# fmt: on

LOAD, IF_EQUAL, IF_ABOVE, IF_ANY_BIT, RETURN = 0x20, 0x15, 0x25, 0x45, 0x06
NUMBER, ARCHITECTURE, ARGUMENTS = 0, 4, 16  # offsets in struct seccomp_data
CLONE_THREAD, MAP_SHARED, F_SETFL, F_DUPFD_CLOEXEC, LAST_PLAIN_ADVICE = 0x10000, 1, 4, 1030, 25

type Program = list[tuple[int, int, int, int]]

ALLOW: Program = [(RETURN, 0, 0, 0x7FFF0000)]
KILL: Program = [(RETURN, 0, 0, 0x80000000)]
DENY: Program = [(RETURN, 0, 0, 0x50000 | errno.EACCES)]
ABSENT: Program = [(RETURN, 0, 0, 0x50000 | errno.ENOSYS)]


def load(offset: int) -> Program:
    return [(LOAD, 0, 0, offset)]


def argument(index: int, *, high: bool = False) -> Program:
    return load(ARGUMENTS + 8 * index + 4 * high)


def when(test: int, value: int, then: Program) -> Program:
    return [(test, 0, len(then), value), *then]


def assemble(program: Program) -> bytes:
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)


def child_filter(machine: str) -> bytes:
    rules = {
        **dict.fromkeys(ALLOWED, ALLOW),
        **dict.fromkeys(FATAL, KILL),
        # Later commands can take locks and send signals.
        "fcntl": argument(1) + when(IF_EQUAL, F_DUPFD_CLOEXEC, ALLOW) + when(IF_ABOVE, F_SETFL, DENY) + ALLOW,
        # Shared pages can outlive their mapping, out of sight of the memory limit.
        "mmap": argument(3) + when(IF_ANY_BIT, MAP_SHARED, DENY) + ALLOW,
        "madvise": argument(2) + when(IF_ABOVE, LAST_PLAIN_ADVICE, DENY) + ALLOW,
        # Limits can be read but not set.
        "prlimit64": argument(2) + when(IF_ABOVE, 0, DENY) + argument(2, high=True) + when(IF_ABOVE, 0, DENY) + ALLOW,
        "clone": argument(0) + when(IF_ANY_BIT, CLONE_THREAD, ALLOW) + KILL,
        # A filter cannot see this call's flags. The C library falls back to clone.
        "clone3": ABSENT,
    }
    column = list(ARCHITECTURES).index(machine)
    checks = load(NUMBER)
    for name, numbers in (CHECKED | ALLOWED | FATAL).items():
        if (number := numbers[column]) is not None:
            checks += when(IF_EQUAL, number, rules[name])
    return assemble([*load(ARCHITECTURE), (IF_EQUAL, 1, 0, ARCHITECTURES[machine]), *KILL, *checks, *DENY])
