import bisect
import itertools

import pytest

from twin.games import pace
from twin.games.pace import Pace


class Clock:
    now = 1e9

    def time(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(pace, "time", Clock())
    return pace.time


def test_clients_that_share_only_a_folder_keep_to_600_a_minute_between_them(clock, tmp_path):
    sent = []
    for client in itertools.islice(itertools.cycle([Pace(tmp_path) for _ in range(3)]), 1300):
        client.wait()
        sent.append(clock.now)
    assert 560 < max(bisect.bisect_left(sent, start + 60) - index for index, start in enumerate(sent)) <= 600


def test_a_429_holds_back_every_client(clock, tmp_path):
    start = clock.now
    Pace(tmp_path).hold(7)
    Pace(tmp_path).wait()
    assert clock.now - start == pytest.approx(7)


def test_a_clock_set_back_does_not_stall_a_run(clock, tmp_path):
    Pace(tmp_path).wait()
    clock.now = start = clock.now - 86_400
    Pace(tmp_path).wait()
    assert clock.now - start <= pace.MAX_WAIT
