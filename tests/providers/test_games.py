"""Whole games against each provider's habits. The replies are scripted, so this proves plumbing and no score."""

import pytest

import twin
from tests.model_server import Call
from tests.providers import hosts

HOSTS = [
    hosts.OpenAI,
    hosts.Anthropic,
    hosts.Gemini,
    hosts.GeminiCompatible,
    hosts.OpenRouter,
    hosts.OpenRouterByUrl,
    hosts.DeepSeek,
    hosts.Vllm,
    hosts.VllmResponses,
    hosts.Ollama,
    hosts.TextOnly,
    hosts.Glm,
    hosts.WrongParser,
    hosts.Gateway,
]


@pytest.mark.parametrize("kind", HOSTS)
def test_maze_is_won(kind, maze_source, tmp_path):
    script = [Call("play", {"probe": [4]}), Call("look", {"views": ["picture", "objects"]})]
    script += [Call("edit", {"source": maze_source}), Call("play", {})]
    if kind is hosts.Ollama:
        script.insert(0, Call("edit", '{"source": "def', cut_off=True))
    with kind(script) as host:
        result = twin.play("maze", out=tmp_path, **host.settings())
    assert (result.status, result.reason) == ("won", "")
    assert result.author_turns == len(host.requests)
    assert len(set(host.refused)) == len(host.refused), "a refusal is met only once"
    refusals = str(host.requests[-1]).count("Nothing changed")
    assert refusals == (1 if kind is hosts.Ollama else 0)
