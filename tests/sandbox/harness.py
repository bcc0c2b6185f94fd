"""Helpers of the sandbox tests."""

import subprocess
import sys
import textwrap
import time

import psutil
import pytest

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="tests the confinement of Linux")
LANDLOCK_CALLS = 444, 445, 446
NO_LOG = {"entries": []}


def run(worker, code, *, seconds=60, fresh=True):
    request = {"op": "scratch", "code": textwrap.dedent(code), **NO_LOG, "twin": {"source": "", "facts": {}}}
    return worker.call(request, seconds=seconds, fresh=fresh)["output"].strip()


def pids(worker):
    """Of a new child and its supervisor."""
    return [int(pid) for pid in run(worker, "import os; print(os.getpid(), os.getppid())").split()]


def process_state(pid):
    try:
        return psutil.Process(pid).status()
    except psutil.NoSuchProcess:
        return "dead"


def has_ended(pid):
    return process_state(pid) in ("dead", "zombie")


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


def without_system_calls(*numbers):
    """The start of a command line, whose rest runs as if the kernel lacked these system calls."""
    code = f"""
        import os, sys
        from twin.sandbox.worker import linux, seccomp as s
        kernel = linux.Kernel()
        kernel.prctl(linux.SET_NO_NEW_PRIVS, 1)
        absent = [step for number in {numbers} for step in s.when(s.IF_EQUAL, number, s.ABSENT)]
        kernel.install_filter(s.assemble(s.load(s.NUMBER) + absent + s.ALLOW))
        os.execv(sys.argv[1], sys.argv[1:])
    """
    return [sys.executable, "-c", textwrap.dedent(code)]


def start_host(code, wrapper=(), **options):
    """A host in a process of its own, with these helpers at hand."""
    prelude = "from tests.sandbox.harness import *\nfrom twin.sandbox import open_sandbox\n"
    command = [*wrapper, sys.executable, "-c", prelude + textwrap.dedent(code)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, start_new_session=True, **options)
