import pytest

from tests.server import processes


@pytest.fixture(autouse=True)
def no_hosted_service(monkeypatch):
    monkeypatch.setattr("twin.games.service.DEFAULT_URL", "")


@pytest.fixture(scope="session")
def postgres():
    with processes.postgres() as url:
        yield url
