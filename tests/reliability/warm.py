"""Imported by the process from which lives are forked. One game played here spares them all their first-use costs."""

import gc
import tempfile

import twin
from tests.model_server import ModelServer
from tests.reliability.killing import next_step

with tempfile.TemporaryDirectory() as folder, ModelServer(next_step) as model:
    twin.play("maze", out=folder, author="model", base_url=model.url, vision=False, max_actions=2)
gc.freeze()
