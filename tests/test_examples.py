"""Each example, from another folder. examples/deploy is the project that tests/server/test_owners.py serves."""

import os
import runpy
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
PRINTED = {
    "ablation.py": "paper",
    "own_author.py": "won by __main__:Librarian",
    "own_model.py": "won by reciter",
    "own_prompt.py": "ends: Before each edit",
}


@pytest.mark.parametrize("name", sorted({path.name for path in EXAMPLES.glob("*.py")} - {"evaluate.py"}))
def test_it_runs(name, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    assert PRINTED[name] in capfd.readouterr().out


def test_the_evaluation_sends_nothing_to_langsmith(tmp_path):
    """In a process of its own, since LangSmith reads its address once and uploads in the background."""
    asked = []

    class Recorder(BaseHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        env = os.environ | {"LANGSMITH_ENDPOINT": f"http://127.0.0.1:{server.server_port}"}
        ran = subprocess.run([sys.executable, EXAMPLES / "evaluate.py"], cwd=tmp_path, env=env, capture_output=True)
        server.shutdown()
    assert b"ferry {'won': True, 'score': " in ran.stdout and asked == []


def test_each_is_short():
    assert max(len(path.read_text().splitlines()) for path in EXAMPLES.rglob("*.py")) < 40
