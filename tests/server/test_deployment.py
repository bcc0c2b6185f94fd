import os
import subprocess
import sys

from tests.server.processes import LANGGRAPH, NO_CALLS_OUT, ROOT
from twin.evals.benchmarks.state_size import STATE_LIMIT, measure


def langgraph(*arguments):
    subprocess.run([LANGGRAPH, *arguments], cwd=ROOT, env=os.environ | NO_CALLS_OUT, check=True)


def test_the_configuration_is_valid_and_gives_a_dockerfile(tmp_path):
    langgraph("validate")
    langgraph("dockerfile", tmp_path / "Dockerfile")
    dockerfile = (tmp_path / "Dockerfile").read_text()
    assert all(part in dockerfile for part in ("server/assistant.py:graph", "server/routes.py:app", "psycopg"))


def test_state_stays_small_with_the_builtin_author(tmp_path):
    *_, last = measure("lamps", None, 10, tmp_path / "run")
    assert last.actions == 10 and last.largest_state < STATE_LIMIT


def test_help_loads_no_heavy_library():
    code = "import sys, twin.cli.main; twin.cli.main.app(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "typer" in loaded and not {"numpy", "pydantic", "langgraph", "sqlalchemy", "httpx"} & set(loaded)
