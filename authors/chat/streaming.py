"""One request, made on a thread of its own, so that neither Ctrl-C nor a time limit has to wait for the model."""

import contextvars
import queue
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_core.runnables import Runnable


def stream(model: Runnable[Any, AIMessage], messages: Sequence[BaseMessage], silence: float | None) -> Iterator[Any]:
    """The pieces of the reply. Raises `TimeoutError` after `silence` seconds with none."""
    arrivals: queue.SimpleQueue[AIMessage | BaseException | None] = queue.SimpleQueue()
    abandoned = threading.Event()

    def receive() -> None:
        try:
            for piece in model.stream(messages):
                if abandoned.is_set():
                    return
                arrivals.put(piece)
            arrivals.put(None)
        except BaseException as error:
            arrivals.put(error)

    # The context holds the running graph's config, and so its callbacks and tags.
    threading.Thread(target=contextvars.copy_context().run, args=(receive,), daemon=True).start()
    try:
        while (arrival := arrivals.get(timeout=silence)) is not None:
            if isinstance(arrival, BaseException):
                raise arrival
            yield arrival
    except queue.Empty:
        raise TimeoutError from None
    finally:
        abandoned.set()


def joined(pieces: Sequence[AIMessage]) -> AIMessage:
    """A model that cannot stream sends one whole message."""
    chunks = [piece for piece in pieces if isinstance(piece, AIMessageChunk)]
    if not chunks:
        return pieces[0] if pieces else AIMessage("")
    reply = add_ai_message_chunks(*chunks)
    if details := [detail for chunk in chunks for detail in chunk.additional_kwargs.get("reasoning_details", ())]:
        reply.additional_kwargs["reasoning_details"] = _joined_details(details)
    return reply


def _joined_details(pieces: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """OpenRouter's reasoning. LangChain would also join each piece's `format`, which spoils it."""
    details: list[dict[str, Any]] = []
    for piece in pieces:
        last = details[-1] if details else {}
        if not last or "data" in piece or any(last.get(name) != piece.get(name) for name in ("type", "index")):
            details.append(dict(piece))
            continue
        for name, value in piece.items():
            if value:
                last[name] = (last.get(name) or "") + value if name in ("text", "summary") else value
    return details
