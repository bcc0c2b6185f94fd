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
    """A developer's keys must not send a test to a hosted service."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "E2B_", "ARC_", "TWIN_", "LANGSMITH_", "LANGCHAIN_", "ANTHROPIC_", *PROVIDERS)):
            del os.environ[name]
    os.environ["LANGSMITH_TRACING"] = "false"
    cache = tempfile.TemporaryDirectory()
    os.environ["XDG_CACHE_HOME"] = cache.name
    config.add_cleanup(cache.cleanup)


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
