"""The host on a Python that lacks what Windows lacks. This shows that Twin needs none of it, not that Windows works."""

import subprocess
import sys
import textwrap

# Other packages choose their imports by `sys.platform`, which is still this machine's, so only Twin's are refused.
WITHOUT_UNIX = """
    import builtins, importlib, os, pkgutil, select, selectors, signal, sys

    UNIX_MODULES = {"fcntl", "grp", "posix", "pty", "pwd", "resource", "syslog", "termios", "tty"}
    UNIX_NAMES = {
        os: "fork getpgid getuid killpg sched_getaffinity set_blocking setsid sysconf uname O_DIRECTORY WNOHANG",
        select: "epoll poll",
        selectors: "EpollSelector PollSelector",
        signal: "alarm pthread_sigmask setitimer ITIMER_REAL SIGALRM SIGCHLD SIGHUP SIGKILL SIGPROF SIGSTOP SIGUSR1",
    }
    real_import = builtins.__import__

    class Without:
        def __init__(self, module):
            self.module = module

        def __getattr__(self, name):
            if name in UNIX_NAMES[self.module].split():
                raise AttributeError(f"Windows has no {self.module.__name__}.{name}")
            return getattr(self.module, name)

    def windows_import(name, globals=None, *rest, **options):
        module = real_import(name, globals, *rest, **options)
        if not (globals or {}).get("__name__", "").startswith("twin."):
            return module
        if name in UNIX_MODULES:
            raise ModuleNotFoundError(f"Windows has no {name}")
        return Without(module) if module in UNIX_NAMES else module

    assert not any(name.startswith("twin.") for name in sys.modules)
    builtins.__import__ = windows_import
"""
PLAY = """
    import twin.cli, twin.graph

    for command in pkgutil.iter_modules(twin.cli.__path__, "twin.cli."):
        importlib.import_module(command.name)
    sys.argv = ["twin", "play", "--sandbox", "e2b", "--max-actions", "8", "--out", sys.argv[1]]
    twin.cli.main.main()
"""


def test_the_agent_and_the_commands_import_and_play_with_e2b(server, tmp_path):
    command = [sys.executable, "-c", textwrap.dedent(WITHOUT_UNIX + PLAY), str(tmp_path / "run")]
    played = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert "1 of 3 levels in 8 actions" in played.stdout, played.stderr
    assert server.machines
