"""What each provider is sent, and what becomes of its failures. The clients are real; the servers are stand-ins."""

import json
import os
import signal
import sys
import threading

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import RunnableLambda

from tests.model_server import Call, Fail, Hang
from tests.providers import hosts
from tests.providers.asking import PROBE, Dialogue
from twin.authors.chat.client import ContextOverflowError
from twin.errors import StopRunError

EDIT = Call("edit", {"hold": True})
FOUR_CLIENTS = pytest.mark.parametrize("kind", [hosts.ChatOnly, hosts.Anthropic, hosts.Gemini, hosts.OpenRouter])


def request_of(kind, harder=False, **settings):
    with kind([EDIT]) as host:
        Dialogue(host, **settings).ask(harder=harder)
    return host.requests[0]


def stop_of(dialogue):
    with pytest.raises(StopRunError) as stopped:
        dialogue.ask()
    assert "\n" not in stopped.value.reason
    return stopped.value.reason


def test_anthropic_is_asked_to_cache_think_and_stream():
    sent = request_of(hosts.Anthropic, harder=True)
    assert (sent["cache_control"], sent["thinking"]["type"]) == ({"type": "ephemeral"}, "adaptive")
    assert (sent["output_config"], sent["stream"]) == ({"effort": "xhigh"}, True)
    assert sent["tools"][0]["input_schema"]["properties"]["probe"] == PROBE
    assert request_of(hosts.Anthropic, model="anthropic:claude-haiku-4-5")["thinking"]["budget_tokens"] == 16_384
    assert request_of(hosts.Anthropic, model="anthropic:claude-unheard-of")["max_tokens"] == 48_000
    assert "thinking" not in request_of(hosts.Anthropic, effort="none")


def test_gemini_is_asked_to_think_and_gets_the_whole_schema():
    sent = request_of(hosts.Gemini, harder=True)
    assert sorted(map(str, sent["generationConfig"]["thinkingConfig"].values())) == ["HIGH", "True"]
    assert json.dumps(PROBE) in json.dumps(sent["tools"])


def test_openrouter_is_asked_to_cache_think_and_stream():
    sent = request_of(hosts.OpenRouter)
    assert (sent["cache_control"]["type"], sent["reasoning"], sent["stream"]) == ("ephemeral", {"effort": "high"}, True)


@FOUR_CLIENTS
def test_the_settings_reach_the_request(kind):
    sent = request_of(kind, temperature=0.25, reply_tokens=4321, effort="none", request_fields={"top_k": 7})
    flat = sent | sent.get("generationConfig", {})
    assert (flat["temperature"], flat.get("max_tokens") or flat["maxOutputTokens"], flat["top_k"]) == (0.25, 4321, 7)


@FOUR_CLIENTS
def test_each_client_retries_once_for_each_failure_and_counts_a_silent_request(kind):
    with kind([Fail(503, code=503), Hang(), EDIT]) as host:
        dialogue = Dialogue(host, request_seconds=0.5, reply_tokens=5000)
        dialogue.ask()
    assert [usage.output for usage in dialogue.charges if usage.output][-2:] == [5000, 100]
    assert len(dialogue.charges) >= len(host.requests) == 3


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_a_server_that_does_not_stream_is_asked_once(api):
    class Whole(hosts.Host):
        def reply(self, path, body, turn):
            return super().reply(path, body | {"stream": False}, turn)

    with Whole([EDIT, Call("edit", '{"source": "def half', cut_off=True)]) as host:
        dialogue = Dialogue(host, api=api)
        first, second = dialogue.ask(), dialogue.ask()
    assert (first.calls[0]["args"], first.usage.output) == ({"hold": True}, 100)
    assert (second.calls[0]["args"], second.cut_off, len(host.requests)) == ('{"source": "def half', True, 2)


def test_a_passing_fault_teaches_nothing():
    with hosts.ChatOnly([Fail(500, "the image worker crashed"), EDIT]) as host:
        Dialogue(host).ask()
    assert hosts.pictures_in(host.requests[1]) == 1


def test_what_a_server_takes_is_said_once_and_remembered(caplog):
    with hosts.TextOnly([EDIT]) as host:
        Dialogue(host).ask()
        later = Dialogue(host)
        later.ask()
    assert len(host.refused) == 2 and not later.chat.vision
    assert caplog.messages == [f"gpt-6.1-sol at {host.url} speaks Chat Completions; takes no pictures."]


def test_the_newest_pictures_are_sent_and_the_context_is_learned():
    with hosts.Vllm([EDIT]) as host:
        dialogue = Dialogue(host)
        dialogue.ask()
        dialogue.ask()
    assert [hosts.pictures_in(message) for message in host.requests[1]["messages"]] == [0, 0, 0, 1]
    assert (dialogue.chat.context_tokens, host.requests[1]["max_tokens"]) == (24_576, 8192)


def test_a_listed_context_is_used_and_a_wrong_name_is_told_the_right_one():
    with hosts.ChatOnly([Fail(404, "The model does not exist.")]) as host:
        host.pages["/v1/models"] = {"data": [{"id": "served", "max_model_len": 16_000}]}
        dialogue = Dialogue(host)
        assert dialogue.chat.context_tokens == 12_000
        assert "give --model, such as served" in stop_of(dialogue)
        unnamed = Dialogue(base_url=host.url).chat
        assert (unnamed.name, unnamed.tariff.known) == ("served", False)
    assert Dialogue(own=Plain()).chat.context_tokens == 128_000


@pytest.mark.parametrize("kind", [hosts.ChatOnly, hosts.OpenAI, hosts.Anthropic])
def test_a_broken_call_is_never_replayed(kind):
    with kind([Call("edit", '{"source": "def half', cut_off=True), EDIT]) as host:
        dialogue = Dialogue(host)
        first = dialogue.ask()
        dialogue.ask()
    assert first.cut_off and first.calls[0]["args"] == '{"source": "def half'
    assert "def half" not in json.dumps(host.requests[1])


def test_a_broken_call_that_an_earlier_release_stored_is_not_replayed():
    with hosts.ChatOnly([EDIT]) as host:
        dialogue = Dialogue(host)
        dialogue.messages.append(AIMessage("", invalid_tool_calls=[{"name": "edit", "args": '{"sou', "id": "1"}]))
        dialogue.ask()
    assert host.refused == []


@pytest.mark.parametrize("says_so", [True, False])
def test_a_server_that_cuts_the_prompt_silently_is_noticed(says_so):
    with (hosts.Ollama if says_so else hosts.ChatOnly)([EDIT], input_tokens=3000 if says_so else 4096) as host:
        host.window = 4096
        dialogue = Dialogue(host)
        dialogue.messages[0].content[0]["text"] = "word " * 4000
        with pytest.raises(ContextOverflowError, match=r"4,096 tokens.*OLLAMA_CONTEXT_LENGTH"):
            dialogue.ask()
    assert dialogue.spent()["output"] == 100


@pytest.mark.parametrize(
    ("failure", "settings", "words", "tries"),
    [
        (Fail(401), {}, "key was rejected (HTTP 401): check OPENAI_API_KEY", 1),
        (Fail(403, "Country not supported"), {}, "no access to open-model (HTTP 403): try another --model", 1),
        (Fail(429, code="insufficient_quota"), {}, "out of credit", 1),
        (Fail(429, "Rate limit: lower max_tokens"), {}, "Rate limit", 6),
        (Fail(400, "max_tokens is too large"), {"reply_tokens": 9999}, "lower --reply-tokens", 1),
        (Fail(400, "'temperature' is not supported"), {"temperature": 1}, "leave out --temperature", 1),
        (Fail(400, '"auto" tool choice requires --enable-auto-tool-choice'), {}, "server's tool calling", 1),
        (Hang(), {"request_seconds": 0.1}, "raise --request-seconds", 6),
    ],
)
def test_a_failure_gives_one_line_with_its_cause_and_flag(failure, settings, words, tries):
    with hosts.ChatOnly([failure]) as host:
        dialogue = Dialogue(host, **settings)
        assert words in stop_of(dialogue)
    assert len(dialogue.charges) == tries


def test_a_wrong_api_a_closed_port_and_a_missing_package_are_named(monkeypatch):
    with hosts.ChatOnly([EDIT]) as host:
        assert "--api" in stop_of(Dialogue(host, api="responses"))
        dialogue = Dialogue(host)
    assert "check --base-url" in stop_of(dialogue) and dialogue.spent()["output"] == 0
    monkeypatch.setitem(sys.modules, "langchain_mistralai", None)
    assert "langchain-mistralai" in stop_of(Dialogue(model="mistralai:large"))


def test_a_reply_may_take_longer_than_the_limit_on_silence():
    class Slow(hosts.ChatOnly):
        def reply(self, path, body, turn):
            events = super().reply(path, body, turn)
            for _ in range(12):
                self.closing.wait(0.1)
                yield events[0]
            yield from events

    with Slow([EDIT]) as host:
        assert Dialogue(host, request_seconds=1).ask().calls


def test_ctrl_c_does_not_wait_for_the_model_and_the_request_stays_counted():
    def interrupt(_):
        os.kill(os.getpid(), signal.SIGINT)
        return Hang()

    with hosts.ChatOnly(interrupt) as host, pytest.raises(KeyboardInterrupt):
        dialogue = Dialogue(host)
        dialogue.ask()
    assert dialogue.spent()["output"] == 48_000


class Plain(BaseChatModel):
    """It cannot stream or bind tools, takes no options, and reports no usage."""

    _llm_type = "plain"
    held: threading.Event | None = None

    def _generate(self, messages, stop=None):
        if self.held:
            self.held.wait(60)
        return ChatResult(generations=[ChatGeneration(message=AIMessage('{"name": "edit", "arguments": {}}'))])


def test_a_users_own_model_works_and_gets_the_callers_callbacks_and_tags():
    class Listener(BaseCallbackHandler):
        def on_chat_model_start(self, *_, tags, **__):
            self.tags = tags

    dialogue, listener = Dialogue(own=Plain()), Listener()
    answer = RunnableLambda(lambda _: dialogue.ask()).invoke(0, {"callbacks": [listener], "tags": ["mine"]})
    assert answer.calls[0]["name"] == "edit" and "mine" in listener.tags
    assert answer.usage.estimated and answer.usage.input > 0 and answer.usage.dollars is None


def test_a_users_own_model_is_held_to_the_limit_on_silence():
    model = Plain(held=threading.Event())
    assert "--request-seconds" in stop_of(Dialogue(own=model, request_seconds=0.02))
    model.held.set()
