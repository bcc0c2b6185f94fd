import os
from contextlib import closing, contextmanager
from unittest.mock import patch

import pytest

from tests.e2b_server import E2BServer
from twin.sandbox import open_sandbox


@contextmanager
def serving_e2b():
    with E2BServer() as server, patch.dict(os.environ, server.environment):
        yield server


@pytest.fixture
def server():
    with serving_e2b() as server:
        yield server


@pytest.fixture(scope="module", params=["local", "e2b"])
def name(request):
    with serving_e2b(), patch.dict(os.environ, SANDBOX_TEST_SECRET="hunter2"):
        yield request.param


@pytest.fixture
def sandbox(name):
    with closing(open_sandbox(name)) as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def worker(name):
    """Shared, so every test also shows that the one before it left the worker whole."""
    with closing(open_sandbox(name)) as sandbox:
        yield sandbox.worker()
