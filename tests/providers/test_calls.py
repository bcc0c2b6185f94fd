import json

import pytest
from langchain_core.messages import AIMessage, AIMessageChunk

from tests.providers.asking import TOOLS
from twin.authors.chat.calls import read_calls

TWIN = "def step(state, action):\n    return state\n"


def arguments_of(text, cut_off=False):
    chunk = AIMessageChunk("", tool_call_chunks=[{"name": "edit", "args": text, "id": "1", "index": 0}])
    message, [call] = read_calls(chunk, TOOLS, cut_off)
    assert message.tool_calls[0]["args"] == (call["args"] if isinstance(call["args"], dict) else {})
    return call["args"]


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        ({"probe": "[1, [6, 3, 4]]"}, {"probe": [1, [6, 3, 4]]}),
        ({"probe": 4}, {"probe": [4]}),
        ({"probe": "4"}, {"probe": [4]}),
        ({"probe": ["1", 2.0, ["6", "3", "4"], "[6, 1, 2]"]}, {"probe": [1, 2, [6, 3, 4], [6, 1, 2]]}),
        ({"hold": "True", "at": "3"}, {"hold": True, "at": 3}),
        ({"at": "null"}, {"at": None}),
        ({"source": "[1]"}, {"source": "[1]"}),
        ({"source": "a\ud83d"}, {"source": "a\ufffd"}),
        ('{"hold": true}', {"hold": True}),
    ],
)
def test_a_plain_meaning_is_accepted(sent, meant):
    assert json.dumps(arguments_of(json.dumps(sent))) == json.dumps(meant)


@pytest.mark.parametrize("sent", [{"probe": "left"}, {"probe": [1.5]}, {"probe": True}, {"hold": 2}, {"other": "1"}])
def test_anything_else_is_left_for_the_tool_to_refuse(sent):
    assert json.dumps(arguments_of(json.dumps(sent))) == json.dumps(sent)


@pytest.mark.parametrize("text", ['{"source": "def step(state, act', "", "[1]", "[" * 300])
def test_a_call_that_was_cut_off_is_never_completed(text):
    assert arguments_of(text, cut_off=True) == text


@pytest.mark.parametrize(
    "text",
    [
        f"```python\n{TWIN}```",
        f"<think>```\nno\n```</think>Here it is.\n```\n{TWIN}```\n",
        json.dumps({"name": "edit", "parameters": {"source": TWIN}}),
        f"```json\n{json.dumps({'name': 'edit', 'arguments': {'source': TWIN}})}\n```",
        f"[TOOL_CALLS]{json.dumps([{'name': 'edit', 'arguments': {'source': TWIN}}])}",
        f"<tool_call>\n<function=edit>\n<parameter=source>\n{TWIN}\n</parameter>\n</function>\n</tool_call>",
        f"<tool_call>edit\n<arg_key>source</arg_key>\n<arg_value>{TWIN}</arg_value>\n</tool_call>",
    ],
)
def test_a_call_written_as_text_is_made(text):
    message, [call] = read_calls(AIMessage(text), TOOLS, cut_off=False)
    assert (call["name"], call["args"]) == ("edit", {"source": TWIN})
    assert message.tool_calls[0]["id"] == call["id"] and "def step" not in message.text
    assert read_calls(AIMessage(text), TOOLS, cut_off=True)[1] == []


@pytest.mark.parametrize(
    "text", ["edit", "I will edit.", "```\nprint(1)\n```", f"```\n{TWIN}```\nor\n```\n{TWIN}```", '{"name": ["edit"]}']
)
def test_other_text_is_no_call(text):
    assert read_calls(AIMessage(text), TOOLS, cut_off=False)[1] == []


def test_calls_that_share_an_id_or_have_none_get_their_own():
    reply = AIMessage("", tool_calls=[{"name": "edit", "args": {}, "id": given} for given in ("0", "0", None)])
    assert len({call["id"] for call in read_calls(reply, TOOLS, cut_off=False)[1]} - {None}) == 3
