import os
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from twin.sandbox import open_sandbox

PROVIDERS = "GOOGLE_", "GEMINI_", "OPENROUTER_", "DEEPSEEK_"
TWINS = Path(__file__).parent / "twins"


def pytest_configure(config):
    config.add_cleanup(isolate_environment().cleanup)


def isolate_environment():
    """A developer's keys must not send a test to a hosted service."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "E2B_", "ARC_", "TWIN_", "LANGSMITH_", "LANGCHAIN_", "ANTHROPIC_", *PROVIDERS)):
            del os.environ[name]
    os.environ["LANGSMITH_TRACING"] = "false"
    cache = tempfile.TemporaryDirectory()
    os.environ["XDG_CACHE_HOME"] = cache.name
    return cache


@pytest.fixture(scope="module")
def local_sandbox():
    with closing(open_sandbox("local")) as opened:
        yield opened


@pytest.fixture
def maze_source():
    return (TWINS / "maze.py").read_text()


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command in this process: its exit code, and what it printed."""
    from twin.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["twin", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return subprocess.CompletedProcess(arguments, ended.value.code or 0, *capsys.readouterr())

    return run


class LentWorker:
    def __init__(self, worker, idle):
        self.call, self._worker, self._idle = worker.call, worker, idle

    def close(self):
        worker, self._worker = self._worker, None
        if worker:
            self._idle.append(worker)


class LendingSandbox:
    """Its supervisors outlive a run. Each twin still gets a new child, which is all that holds any state."""

    def __init__(self, sandbox, idle):
        self._sandbox, self._idle, self._lent = sandbox, idle, []

    def worker(self):
        try:
            worker = self._idle.pop()
        except IndexError:
            worker = self._sandbox.worker()
        self._lent.append(lent := LentWorker(worker, self._idle))
        return lent

    def close(self):
        for lent in self._lent:
            lent.close()


@pytest.fixture(scope="session")
def lending_sandbox():
    idle = []
    with closing(open_sandbox("local")) as opened:
        yield lambda name: LendingSandbox(opened, idle) if name == "local" else open_sandbox(name)


@pytest.fixture(scope="module", autouse=True)
def quick_sandboxes(request):
    """Starting workers would take half of the suite's time. The tests of their lifetime start their own."""
    with pytest.MonkeyPatch.context() as patch:
        if not request.path.match("sandbox/*") and request.path.name not in ("test_crashes.py", "test_mcp.py"):
            for module in ("graph.run", "evals.audit.auditor"):
                patch.setattr(f"twin.{module}.open_sandbox", request.getfixturevalue("lending_sandbox"))
        yield
