import os
from contextlib import ExitStack
from unittest import mock

import pytest

from tests.agents.stage import ClaudeModel, CodexModel, environment, in_order


@pytest.fixture
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    (folder / "tmp").mkdir()
    return folder


@pytest.fixture(params=[CodexModel, ClaudeModel], ids=["codex", "claude"])
def serve(request, home):
    """Starts the agent's scripted model, and empties this process's environment, which an agent inherits."""
    with ExitStack() as stack:

        def start(*steps, script=None):
            server = stack.enter_context(request.param(script or in_order(*steps)))
            stack.enter_context(mock.patch.dict(os.environ, environment(server, home), clear=True))
            return server

        start.author = request.param.author
        yield start
