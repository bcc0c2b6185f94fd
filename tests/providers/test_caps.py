"""A cap on dollars holds against what the server would bill, whatever it reports."""

import pytest

from tests.model_server import Call, Fail, Hang
from tests.providers import hosts
from tests.providers.asking import Dialogue
from twin.errors import StopRunError

EDIT = Call("edit", {})
READ, CACHED, MADE, REASONING = 30_000, 20_000, 15_000, 12_000
SOL = (10_000 * 2 + 20_000 * 0.1 + 15_000 * 10) / 1e6  # the bill for one reply of gpt-6.1-sol
LOST = 48_000 * 10 / 1e6  # a reply that nobody received may have run to the output limit


class Mute(hosts.ChatOnly):
    """It writes a long reply, and reports no usage."""

    def message(self, turn):
        return super().message(turn) | {"reasoning_content": "x" * 4 * MADE}

    def usage(self):
        return None


class BreaksOff(hosts.ChatOnly):
    def reply(self, path, body, turn):
        return super().reply(path, body, turn)[:2]


class FailsLate(Mute):
    def reply(self, path, body, turn):
        return [*super().reply(path, body, turn)[:3], {"error": {"code": 502, "message": "Provider returned error"}}]


class Dear(hosts.OpenRouter):
    def usage(self):
        return super().usage() | {"cost": 0.4}


CASES = {
    "openai": (hosts.OpenAI, EDIT, SOL),
    "odd usage": (hosts.Gateway, EDIT, SOL),
    "no usage": (Mute, EDIT, MADE * 10 / 1e6),
    "cut off": (hosts.ChatOnly, Call("edit", '{"sou', cut_off=True), SOL),
    "time-out": (hosts.ChatOnly, Hang(), LOST),
    "gateway time-out": (hosts.ChatOnly, Fail(504), LOST),
    "broken stream": (BreaksOff, EDIT, LOST),
    "502 in a 200": (FailsLate, EDIT, MADE * 10 / 1e6),
    "anthropic": (hosts.Anthropic, EDIT, (2 + 9999 * 2.5 + 20_000 * 0.2 + 15_000 * 10) / 1e6),
    "gemini": (hosts.Gemini, EDIT, (10_000 * 2 + 20_000 * 0.2 + 15_000 * 12) / 1e6),
    "openrouter": (hosts.OpenRouter, EDIT, (10_000 * 3 + 20_000 * 0.3 + 15_000 * 15) / 1e6),
    "openrouter's own bill": (Dear, EDIT, 0.4),
    "given price": (hosts.OpenRouterByUrl, EDIT, SOL),
}


@pytest.mark.parametrize("case", CASES)
def test_a_dollar_is_passed_by_at_most_one_reply(case):
    kind, step, bill = CASES[case]
    with kind([step], READ, CACHED, MADE, REASONING) as host:
        if host.model == "open-model":
            host.model = "gpt-6.1-sol"
        dialogue = Dialogue(host, max_cost=1, request_seconds=0.3 if isinstance(step, Hang) else 60)
        with pytest.raises(StopRunError, match="raise --max-cost"):
            for _ in range(20):
                dialogue.ask()
    billed = len(host.requests) * bill
    assert 0 < billed < 1 + bill
    assert dialogue.spent()["dollars"] >= billed - 1e-9


def test_a_cap_with_no_price_asks_for_one_before_anything_is_spent():
    with hosts.ChatOnly([EDIT]) as host:
        with pytest.raises(StopRunError, match="--price"):
            Dialogue(host, max_cost=1).ask()
        assert host.requests == []
        assert Dialogue(host, max_cost=1, price="1,10,0.5").ask().usage.dollars == (600 + 1000 + 200) / 1e6


@pytest.mark.parametrize("price", ["3", "1,2,3,4", "-1,2", "nan,1", "cheap"])
def test_a_malformed_price_is_refused(price):
    with pytest.raises(ValueError, match="INPUT,OUTPUT"):
        Dialogue(price=price)
