"""Loopback servers that each have one provider's habits, and refuse what it refuses."""

import base64
import json
from dataclasses import replace
from itertools import pairwise

from tests.model_server import Fail, ModelServer, Say, halves


def pictures_in(body):
    return json.dumps(body).count("data:image/png")


def replies_in(body):
    return [message for message in body["messages"] if message["role"] == "assistant"]


def calls_in(body):
    return [call for message in replies_in(body) for call in message.get("tool_calls", ())]


class Host(ModelServer):
    model = "gpt-6.1-sol"

    def settings(self):
        return {"model": self.model, "base_url": self.url}


class OpenAI(Host):
    def refusal(self, path, body):
        items = body["input"]
        if "summary" in body.get("reasoning", {}):
            return Fail(400, "Your organization must be verified to generate reasoning summaries.")
        for before, item in pairwise(items):
            if item.get("type") == "function_call" and not before.get("encrypted_content"):
                return Fail(400, "A function_call was provided without its required item.")


class ChatOnly(Host):
    """Like llama.cpp, it parses earlier calls again."""

    model = "open-model"

    def refusal(self, path, body):
        if not path.endswith("/chat/completions"):
            return Fail(404, "Not Found")
        if any(pictures_in(message) for message in body["messages"] if message["role"] != "user"):
            return Fail(400, "Only a user's message may hold more than text.")
        for call in calls_in(body):
            try:
                json.loads(call["function"]["arguments"])
            except ValueError:
                return Fail(500, "Failed to parse tool call arguments as JSON")
        return self.own_refusal(body)

    def own_refusal(self, body):
        pass


class TextOnly(ChatOnly):
    model = "gpt-6.1-sol"  # given --base-url alone

    def own_refusal(self, body):
        if pictures_in(body):
            return Fail(500, "image input is not supported - hint: you may need to provide the mmproj")


class Reasoner(ChatOnly):
    field = "reasoning_content"

    def message(self, turn):
        return {self.field: f"thought {turn.number}"} | super().message(turn)

    def own_refusal(self, body):
        for message in replies_in(body):
            if message.get("tool_calls") and not message.get(self.field, "").startswith("thought "):
                return Fail(400, f"Missing `{self.field}` field in the assistant message.")


class DeepSeek(Reasoner):
    model = "deepseek:deepseek-reasoner"

    def own_refusal(self, body):
        if pictures_in(body):
            return Fail(400, "Failed to deserialize the JSON body: unknown variant `image_url`, expected `text`")
        return super().own_refusal(body)


class Vllm(Reasoner):
    model, field = "Qwen/Qwen3-VL", "reasoning"

    def own_refusal(self, body):
        if body["max_tokens"] > 32768 - 8000:
            return Fail(400, "'max_tokens' is too large. This model's maximum context length is 32768 tokens.")
        if pictures_in(body) > 1:
            return Fail(400, "At most 1 image(s) may be provided in one prompt.")
        return super().own_refusal(body)


class VllmResponses(Host):
    model = "open-model"

    def settings(self):
        return super().settings() | {"api": "responses"}

    def refusal(self, path, body):
        if body["max_output_tokens"] > 16384:
            return Fail(400, "max_output_tokens must be at most 16384")
        if json.dumps(body["input"]).count('"detail"') != pictures_in(body):
            return Fail(400, "Field required: detail")
        for before, item in pairwise(body["input"]):
            if item.get("type") == "function_call" and before["content"][0]["text"] != "thought":
                return Fail(400, "The model plays worse without what it had thought.")

    def response(self, turn):
        response = super().response(turn)
        thought = {"encrypted_content": None, "content": [{"type": "reasoning_text", "text": "thought"}]}
        response["output"][0] |= thought
        return response


class GeminiCompatible(ChatOnly):
    model = "gemini-3.5-flash"

    def message(self, turn):
        message = super().message(turn)
        for call in message.get("tool_calls", ()):
            call["extra_content"] = {"google": {"thought_signature": f"signed {call['id']}"}}
        return message

    def own_refusal(self, body):
        for call in calls_in(body):
            if call.get("extra_content") != {"google": {"thought_signature": f"signed {call['id']}"}}:
                return Fail(400, "Function call is missing a thought_signature.")


class Glm(ChatOnly):
    """Arguments come as an object, with one value for a list of one, and any other list as text."""

    def message(self, turn):
        message = super().message(turn)
        for call in message["tool_calls"]:
            arguments = json.loads(call["function"]["arguments"])
            for name, value in arguments.items():
                if isinstance(value, list):
                    arguments[name] = str(value[0]) if len(value) == 1 else json.dumps(value)
            call["function"]["arguments"] = arguments
        return message


class WrongParser(ChatOnly):
    """Calls come as text, and the twin in a code fence."""

    def reply(self, path, body, turn):
        [(_, name, args)] = turn.calls
        text = f'<tool_call>\n{{"name": "{name}", "arguments": {args}}}\n</tool_call>'
        if name == "edit":
            text = f"```python\n{json.loads(args)['source']}```"
        return super().reply(path, body, replace(turn, said=Say(text), calls=[]))


class Ollama(ChatOnly):
    model, window = "qwen3:8b", 32768

    def reply(self, path, body, turn):
        self.pages["/api/ps"] = {"models": [{"name": self.model, "context_length": self.window}]}
        *events, done = super().reply(path, body, turn)
        return [*(event | {"system_fingerprint": "fp_ollama"} for event in events), done]


class Gateway(ChatOnly):
    """It does not stream, sends a lone surrogate, and counts the cache and reasoning apart from the totals."""

    model = "gpt-6.1-sol"

    def reply(self, path, body, turn):
        return super().reply(path, body | {"stream": False}, turn)

    def message(self, turn):
        return super().message(turn) | {"content": "so \ud83d"}

    def usage(self):
        given, cached, made, reasoning = self.tokens
        apart = {"prompt_tokens": given - cached, "completion_tokens": made - reasoning}
        return super().usage() | apart | {"total_tokens": given + made}


class OpenRouter(ChatOnly):
    """Its host fails once, inside an HTTP 200."""

    model, failed = "openrouter:anthropic/claude-sonnet-4.5", False

    def answer(self, path, body):
        if self.failed or "messages" not in body:
            return super().answer(path, body)
        self.failed = True
        choice = {"index": 0, "delta": {"content": ""}, "finish_reason": "error"}
        event = {"id": "gen", "model": body["model"], "created": 0, "object": "chat.completion.chunk"}
        return 200, [event | {"choices": [choice], "error": {"code": 502, "message": "Provider returned error"}}]

    def message(self, turn):
        detail = {"type": "reasoning.text", "index": 0, "format": "anthropic-claude-v1"}
        details = [detail | {"text": "let me "}, detail | {"text": "see"}, detail | {"signature": "signed"}]
        return {"reasoning_details": details} | super().message(turn)

    def own_refusal(self, body):
        for message in replies_in(body):
            sent = [(d["text"], d.get("signature"), d["format"]) for d in message.get("reasoning_details", ())]
            if message.get("tool_calls") and sent != [("let me see", "signed", "anthropic-claude-v1")]:
                return Fail(400, "Invalid signature in thinking block")


class OpenRouterByUrl(OpenRouter):
    model = "openai/gpt-6.1-sol"

    def settings(self):
        return super().settings() | {"price": "2,10,0.1"}


class Anthropic(Host):
    model = "anthropic:claude-sonnet-5"

    def settings(self):
        return {"model": self.model, "base_url": self.url.removesuffix("/v1")}

    def refusal(self, path, body):
        if not body.get("stream") and body["max_tokens"] > 21_333:
            return Fail(400, "Streaming is required for long requests.")
        for message in replies_in(body):
            calls = [block for block in message["content"] if isinstance(block, dict) and block["type"] == "tool_use"]
            if calls and "thinking" in body and message["content"][0].get("signature") != "signed":
                return Fail(400, "Expected a signed block first.")
            if any(set(call) - {"caller"} != {"type", "id", "name", "input"} for call in calls):
                return Fail(400, "Extra inputs are not permitted")

    def reply(self, path, body, turn):
        given, cached, made, _ = self.tokens
        written = given - cached - 1
        usage = {"input_tokens": 1, "cache_read_input_tokens": cached, "cache_creation_input_tokens": written}
        usage["cache_creation"] = {"ephemeral_5m_input_tokens": written, "ephemeral_1h_input_tokens": 0}
        message = {"id": f"msg_{turn.number}", "type": "message", "role": "assistant", "model": body["model"]}
        yield {"type": "message_start", "message": message | {"content": [], "usage": usage | {"output_tokens": 1}}}
        thinking = [{"type": "thinking_delta", "thinking": "hm"}, {"type": "signature_delta", "signature": "signed"}]
        blocks = [({"type": "thinking", "thinking": "", "signature": ""}, thinking)]
        for call_id, name, args in turn.calls:
            deltas = [{"type": "input_json_delta", "partial_json": half} for half in halves(args)]
            blocks.append(({"type": "tool_use", "id": call_id, "name": name, "input": {}}, deltas))
        for index, (block, deltas) in enumerate(blocks):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        stop = {"stop_reason": "max_tokens" if turn.cut_off else "tool_use", "stop_sequence": None}
        yield {"type": "message_delta", "delta": stop, "usage": usage | {"output_tokens": made}}
        yield {"type": "message_stop"}


class Gemini(Host):
    model, signature = "google_genai:gemini-3.1-pro-preview", base64.b64encode(b"signed").decode()

    def refusal(self, path, body):
        if _has_bare_array(body["tools"]):
            return Fail(400, "function_declarations.parameters.properties.items.items: missing field.")
        for content in body["contents"]:
            if any("functionCall" in p and p.get("thoughtSignature") != self.signature for p in content["parts"]):
                return Fail(400, "Function call is missing a thought_signature.")

    def reply(self, path, body, turn):
        given, cached, made, reasoning = self.tokens
        usage = {"promptTokenCount": given, "cachedContentTokenCount": cached, "totalTokenCount": given + made}
        usage |= {"candidatesTokenCount": made - reasoning, "thoughtsTokenCount": reasoning}
        calls = [
            {"functionCall": {"name": name, "args": json.loads(args)}, "thoughtSignature": self.signature}
            for _, name, args in turn.calls
        ]
        yield {"candidates": [{"content": {"role": "model", "parts": [{"text": "hm", "thought": True}]}}]}
        candidate = {"content": {"role": "model", "parts": calls}, "finishReason": "STOP"}
        yield {"candidates": [candidate], "usageMetadata": usage}


def _has_bare_array(schema):
    if isinstance(schema, list):
        return any(map(_has_bare_array, schema))
    if not isinstance(schema, dict):
        return False
    bare = str(schema.get("type")).lower() == "array" and not schema.get("items")
    return bare or _has_bare_array(list(schema.values()))
