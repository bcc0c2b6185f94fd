"""The graph that a server offers. Its callers choose `Settings`, which hold no path and no endpoint."""

from twin.graph.builder import build
from twin.graph.context import Settings

graph = build(Settings)
