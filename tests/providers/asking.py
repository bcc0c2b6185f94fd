"""Asks a `Chat` directly, with no game."""

from collections import Counter

from langchain_core.messages import HumanMessage, ToolMessage

from twin.authors.chat.client import Chat
from twin.authors.chat.settings import ChatSettings

PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
INTEGERS = {"type": "array", "items": {"type": "integer"}}
PROBE = {"type": "array", "items": {"anyOf": [{"type": "integer"}, INTEGERS]}}
FIELDS = {"source": {"type": "string"}, "probe": PROBE, "hold": {"type": "boolean"}}
FIELDS |= {"at": {"anyOf": [{"type": "integer"}, {"type": "null"}]}}
TOOLS = [{"name": "edit", "description": "Edit.", "parameters": {"type": "object", "properties": FIELDS}}]


class Dialogue:
    """Each call is answered with a picture. It is also the ledger."""

    def __init__(self, host=None, own=None, **settings):
        self.chat = Chat(ChatSettings(**(host.settings() if host else {}) | settings), own)
        self.messages = [HumanMessage([{"type": "text", "text": "Go."}, PICTURE])]
        self.charges = []

    def ask(self, **options):
        answer = self.chat.ask(self.messages, TOOLS, self, "key", **options)
        self.settle(answer.usage)
        self.messages.append(answer.message)
        for call in answer.calls:
            self.messages.append(ToolMessage([{"type": "text", "text": "Done."}, PICTURE], tool_call_id=call["id"]))
        return answer

    def spent(self):
        total = Counter()
        for usage in self.charges:
            total.update(usage.figures())
        return total

    def reserve(self, usage):
        self.charges.append(usage)

    def settle(self, usage):
        self.charges[-1] = usage
