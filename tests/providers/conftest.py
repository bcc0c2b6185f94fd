import pytest


@pytest.fixture(autouse=True)
def own_keys_and_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    for provider in "ANTHROPIC", "GOOGLE", "OPENROUTER", "DEEPSEEK":
        monkeypatch.setenv(f"{provider}_API_KEY", "made-up-key")


@pytest.fixture(autouse=True)
def no_waits(monkeypatch):
    monkeypatch.setattr("twin.authors.chat.client._wait", lambda *_: 0)
