"""Real servers on loopback: `langgraph dev`, Aegra and Postgres. Each is started and ended by its test."""

import glob
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

ROOT = Path(__file__).parents[2]
LANGGRAPH = Path(sys.executable).with_name("langgraph")
START_SECONDS = 240
NO_CALLS_OUT = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "true", "LANGSMITH_TRACING": "false"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=START_SECONDS):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(0.05)


def project_copy(folder):
    """A server writes beside its project and watches it, so it gets one of its own, with no .env."""
    for link in (ROOT / "twin").iterdir():
        if link.is_symlink():
            shutil.copytree(link, folder / link.name)
    shutil.copytree(ROOT / "twin", folder / "twin", symlinks=True)
    for name in ("langgraph.json", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    return folder


class ServerProcess:
    def __init__(self, command, folder, env, project=None):
        port = free_port()
        self.url, self.folder, self.log = f"http://127.0.0.1:{port}", folder, folder / "server.log"
        self.project = shutil.copytree(project, folder / "project") if project else project_copy(folder / "project")
        own = {"PYTHONPATH": str(self.project), "XDG_DATA_HOME": str(folder / "data"), "OPENBLAS_NUM_THREADS": "1"}
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, "--host", "127.0.0.1", "--port", str(port)],
                cwd=self.project,
                env=os.environ | NO_CALLS_OUT | own | env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def __enter__(self):
        try:
            wait_for(self.answers)
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def answers(self):
        assert self.process.poll() is None, self.log.read_text()[-3000:]
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/twin/games", verify=False).status_code in (200, 401)


def dev_server(folder, env=None, reload=False, project=None):
    command = [LANGGRAPH, "dev", "--no-browser", "--n-jobs-per-worker", "2"]
    return ServerProcess(command if reload else [*command, "--no-reload"], folder, env or {}, project)


def aegra_server(folder, env):
    if not (python := os.environ.get("AEGRA_PYTHON")):
        pytest.skip("AEGRA_PYTHON does not name a Python that has aegra-api and Twin's dependencies")
    database = {"DATABASE_URL": env["TWIN_JOURNAL_URL"]}
    return ServerProcess([python, "-m", "uvicorn", "aegra_api.main:app"], folder, env | database)


@contextmanager
def postgres():
    """A new cluster's URL."""
    found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)  # noqa: PTH207
    if not found:
        pytest.skip("Postgres is not installed")
    programs, port = Path(found).resolve().parent, free_port()
    user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root
    with tempfile.TemporaryDirectory() as data:
        if user:
            shutil.chown(data, user)

        def run(program, *options):
            command = [programs / program, "-D", data, *options]
            subprocess.run(command, user=user, cwd=data, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "twin", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "-o", f"-h 127.0.0.1 -p {port} -k ''", "-l", f"{data}/log", "start")
        try:
            yield f"postgresql://twin@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
