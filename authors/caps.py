"""When a paid author must stop: its money or tokens are spent, or it is getting nowhere."""

from collections.abc import Mapping

from twin.authors.chat.cost import Tariff
from twin.authors.chat.settings import DEFAULT_MAX_COST, ModelSettings
from twin.errors import StopRunError
from twin.journal.conversation import Conversation
from twin.journal.entries import Reply

UNPRICED_TOKENS = 10_000_000
MAX_TURNS_WITHOUT_ACTION = 30
MAX_TURNS_WITHOUT_CALL = 4


def check_budget(settings: ModelSettings, tariff: Tariff, spent: Mapping[str, float]) -> None:
    cap, dollars = settings.max_cost, spent.get("dollars", 0)
    if cap is not None and not tariff.known:
        advice = "give --price INPUT,OUTPUT in dollars per million tokens, or 0,0 if it is free"
        raise StopRunError("error", f"--max-cost needs the price of {tariff.name}: {advice}")
    cap = DEFAULT_MAX_COST if cap is None else cap
    if dollars >= cap:
        raise StopRunError("budget", f"spent ${dollars:.2f} of ${cap:.2f}: raise --max-cost")
    token_cap = settings.max_tokens or (None if tariff.known else UNPRICED_TOKENS)
    if token_cap and (tokens := spent.get("input", 0) + spent.get("output", 0)) >= token_cap:
        raise StopRunError("budget", f"used {tokens:,} of {token_cap:,} tokens: raise --max-tokens")


def check_progress(conversation: Conversation) -> None:
    turns = conversation.turns_since_action
    if turns >= MAX_TURNS_WITHOUT_ACTION:
        raise StopRunError("blocked", f"the model took {turns} turns without reaching an action")
    replies = [message for message in conversation.messages if isinstance(message, Reply)][-MAX_TURNS_WITHOUT_CALL:]
    if min(turns, len(replies)) >= MAX_TURNS_WITHOUT_CALL and not any(reply.calls for reply in replies):
        said = " ".join(replies[-1].text.split())[:120]
        raise StopRunError("blocked", f"the model called no tool in {len(replies)} replies; its last said {said!r}")
