"""A loopback stand-in for an OpenAI-compatible server, speaking both APIs, that answers from a script."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    """A tool call. `args` as a string is sent as it is, valid JSON or not."""

    name: str
    args: dict | str
    cut_off: bool = False


@dataclass
class Say:
    text: str = ""
    cut_off: bool = False
    refusal: bool = False


@dataclass
class Fail:
    status: int
    message: str = "failed"
    code: str | None = None


class Hang:
    """No answer until the server closes."""


@dataclass
class Turn:
    """What one reply holds, in no API's form. Each call is an id, a name and the text of its arguments."""

    number: int
    said: Say | None
    calls: list[tuple[str, str, str]]
    cut_off: bool


class ModelServer:
    """`script` is a list of steps, whose last repeats, or a function from a request's body to a step.

    A step is a Call, a list of them, a Say, a Fail or a Hang. `requests` holds every body that reached the script.
    """

    def __init__(self, script, input_tokens=1000, cached_tokens=400, output_tokens=100, reasoning_tokens=60):
        self.script, self.requests, self.keys = script, [], []
        self.refused = []  # the reasons
        self.pages = {}  # what GET returns, by path
        self.tokens = input_tokens, cached_tokens, output_tokens, reasoning_tokens
        self.closing = threading.Event()

    def __enter__(self):
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.reply(200 if self.path in owner.pages else 404, owner.pages.get(self.path, {}))

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                owner.keys.append(self.headers["Authorization"])
                if answer := owner.answer(self.path, body):
                    self.reply(*answer)

            def reply(self, status, content):
                """A dict is sent whole, and anything else as a stream of events."""
                whole = isinstance(content, dict)
                self.send_response(status)
                self.send_header("Content-Type", "application/json" if whole else "text/event-stream")
                self.send_header("retry-after-ms", "1")
                self.end_headers()
                for text in [json.dumps(content)] if whole else map(_event_text, content):
                    self.wfile.write(text.encode())

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._http.handle_error = lambda *_: None  # a client that a test has killed
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def refusal(self, path, body):
        """A Fail if the request breaks this server's rules."""

    def answer(self, path, body):
        if step := self.refusal(path, body):
            self.refused.append(step.message)
        else:
            self.requests.append(body)
            number = len(self.requests)
            step = self.script(body) if callable(self.script) else self.script[min(number, len(self.script)) - 1]
        if isinstance(step, Hang):
            self.closing.wait(60)
            return None
        if isinstance(step, Fail):
            return step.status, {"error": {"message": step.message, "code": step.code, "type": "error"}}
        steps = step if isinstance(step, list) else [step]
        calls = [
            (f"call_{number}_{index}", call.name, call.args if isinstance(call.args, str) else json.dumps(call.args))
            for index, call in enumerate(steps)
            if isinstance(call, Call)
        ]
        turn = Turn(number, step if isinstance(step, Say) else None, calls, any(part.cut_off for part in steps))
        return 200, self.reply(path, body, turn)

    def reply(self, path, body, turn):
        head = {"id": f"resp_{turn.number}", "model": body["model"]}
        if path.endswith("/responses"):
            response = head | self.response(turn)
            return _response_events(response) if body.get("stream") else response
        finish = "length" if turn.cut_off else "tool_calls" if turn.calls else "stop"
        head |= {"created": 0}
        if not body.get("stream"):
            choice = {"index": 0, "message": self.message(turn), "finish_reason": finish}
            return head | {"object": "chat.completion", "choices": [choice], "usage": self.usage()}
        head |= {"object": "chat.completion.chunk"}
        choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in _deltas(self.message(turn))]
        choices.append({"index": 0, "delta": {}, "finish_reason": finish})
        events = [head | {"choices": [choice]} for choice in choices]
        return [*events, head | {"choices": [], "usage": self.usage()}, "[DONE]"]

    def message(self, turn):
        message = {"role": "assistant", "content": None}
        if turn.said:
            message["refusal" if turn.said.refusal else "content"] = turn.said.text
        else:
            message["tool_calls"] = [
                {"id": call_id, "type": "function", "function": {"name": name, "arguments": args}}
                for call_id, name, args in turn.calls
            ]
        return message

    def usage(self):
        given, cached, made, reasoning = self.tokens
        return {
            "prompt_tokens": given,
            "prompt_tokens_details": {"cached_tokens": cached},
            "completion_tokens": made,
            "completion_tokens_details": {"reasoning_tokens": reasoning},
            "total_tokens": given + made,
        }

    def response(self, turn):
        number, said = turn.number, turn.said
        output = [{"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": f"sealed-{number}"}]
        for call_id, name, args in turn.calls:
            output.append(
                {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, "name": name, "arguments": args}
            )
        if said and said.text:
            text = {"type": "output_text", "text": said.text, "annotations": []}
            part = {"type": "refusal", "refusal": said.text} if said.refusal else text
            output.append({"type": "message", "id": f"msg_{number}", "role": "assistant", "content": [part]})
        given, cached, made, reasoning = self.tokens
        return {
            "object": "response",
            "created_at": 0,
            "status": "incomplete" if turn.cut_off else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if turn.cut_off else None,
            "output": output,
            "usage": {
                "input_tokens": given,
                "input_tokens_details": {"cached_tokens": cached},
                "output_tokens": made,
                "output_tokens_details": {"reasoning_tokens": reasoning},
                "total_tokens": given + made,
            },
        }


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _event_text(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def _deltas(message):
    yield {"role": "assistant"}
    for name, value in message.items():
        if name not in ("role", "tool_calls") and value:
            yield from ({name: part} for part in (halves(value) if isinstance(value, str) else [[v] for v in value]))
    for index, call in enumerate(message.get("tool_calls", ())):
        arguments = call["function"]["arguments"]
        first, second = halves(arguments) if isinstance(arguments, str) else (arguments, "")
        yield {"tool_calls": [{"index": index, **call, "function": call["function"] | {"arguments": first}}]}
        yield {"tool_calls": [{"index": index, "function": {"arguments": second}}]}


def _response_events(response):
    yield {"type": "response.created", "response": response | {"output": [], "status": "in_progress", "usage": None}}
    for index, item in enumerate(response["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        empty = {name: type(item[name])() for name in ("arguments", "content") if name in item}
        yield {"type": "response.output_item.added", "output_index": index, "item": item | empty}
        if item["type"] == "function_call":
            for half in halves(item["arguments"]):
                yield {"type": "response.function_call_arguments.delta", "delta": half, **place}
        for part in item.get("content", ()):
            if part["type"] == "refusal":
                yield {"type": "response.refusal.done", "refusal": part["refusal"], "content_index": 0, **place}
            elif part["type"] == "output_text":
                yield {"type": "response.output_text.delta", "delta": part["text"], "content_index": 0, **place}
                yield {"type": "response.output_text.done", "text": part["text"], "content_index": 0, **place}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{response['status']}", "response": response}
