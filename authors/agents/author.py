"""A coding agent as an author, in any role. One turn is one tool call, whose result goes back with the next brief.

The journal holds the whole conversation, so whatever goes wrong, the remedy is a new agent that is told all of it.
"""

import json
import logging
import time
from collections.abc import Callable
from functools import lru_cache, partial

from langchain_core.messages import AIMessage, message_to_dict

from twin import prompts
from twin.authors import memory
from twin.authors.agents.agent import Agent, Called, Failed, Said, Used
from twin.authors.caps import MAX_TURNS_WITHOUT_CALL, check_budget, check_progress
from twin.authors.chat.client import CONTEXT_TOKENS, REPLY_TOKENS, RETRIES
from twin.authors.chat.cost import Tariff, Usage
from twin.authors.chat.settings import ChatSettings
from twin.authors.desk import Desk
from twin.authors.external import unread
from twin.authors.role import Report, Role
from twin.errors import StopRunError
from twin.journal.conversation import Conversation
from twin.journal.entries import Call, Charge, Reply

TURN_SECONDS = 30  # a turn that has only waited returns, so that the run can check its clock or be cancelled
LIMIT_SECONDS, MAX_LIMIT_SECONDS = 30, 600  # between tries at a usage limit; a refused try costs nothing
RETRY_SECONDS = 1

logger = logging.getLogger("twin")


class AgentAuthor[D: Desk]:
    plans_for_itself = False

    def __init__(self, make_agent: Callable[[ChatSettings], Agent], role: Role[D], settings: ChatSettings) -> None:
        self.make_agent, self.role, self.settings = make_agent, role, settings
        self._agent: Agent | None = None
        self._call: Call | None = None  # whose result the agent waits for
        self._working_on: int | None = None  # while the agent works, the length of the conversation that it was told
        self._strays = 0  # requests in a row that led to none of the role's tools
        self._failures = self._limits = 0  # in a row
        self._next_try = 0.0

    def turn(self, desk: D) -> None:
        if not desk.history.conversation.unanswered:  # a call that was paid for before a crash is used
            try:
                self._take_reply(desk)
            except BaseException:
                self.close()
                raise
        self.role.answer_calls(desk)

    def close(self) -> None:
        """Ends the agent's process. A later turn starts another."""
        agent, self._agent, self._call, self._working_on, self._strays = self._agent, None, None, None, 0
        if agent:
            agent.close()

    def _take_reply(self, desk: D) -> None:
        if (wait := self._next_try - time.monotonic()) > 0:
            return time.sleep(min(wait, TURN_SECONDS))
        if self._working_on not in (None, len(desk.history.conversation.messages)):  # a person has played on meanwhile
            self.close()
        failure = self._tell(desk) if self._working_on is None else None
        if failure := failure or self._listen(desk):
            self._recover(desk, failure)

    def _tell(self, desk: D) -> Failed | None:
        """Gives the agent what has come since its last call, or a new agent everything."""
        conversation = desk.history.conversation
        check_progress(conversation)
        too_long = memory.request_size(desk, self.role) > (self.settings.context_tokens or CONTEXT_TOKENS)
        if too_long and memory.trim(desk, self.role):
            self.close()
        manual, tools, is_new = self.role.manual(desk), self.role.specifications(), self._agent is None
        agent = self._agent = self._agent or self.make_agent(self.settings)
        if is_new and (failure := _attempt(agent.start, manual, tools)):
            return failure
        check_budget(self.settings, self._tariff, conversation.spent)
        most = self._tariff.estimate(memory.request_size(desk, self.role), REPLY_TOKENS)
        self._charge(desk, most, reserve=True)
        self._working_on, agent.heard_at = len(conversation.messages), time.monotonic()
        if self._call:
            return _attempt(agent.answer, self._call, unread(conversation))
        return _attempt(agent.say, _so_far(conversation) if is_new else _nudge(conversation))

    def _listen(self, desk: D) -> Failed | None:
        """Until the agent calls a tool, ends its turn or fails, or the turn's time is up."""
        agent, usage = self._agent, None
        assert agent
        while True:
            event = agent.next_event(min(TURN_SECONDS, self.settings.request_seconds))
            if isinstance(event, Called | Said):
                self._record(desk, event, usage)
                return None
            if usage:
                self._charge(desk, usage)
                self._strays += 1
            if event is None:
                if time.monotonic() - agent.heard_at < self.settings.request_seconds:
                    return None
                return Failed("died", f"it was silent for {self.settings.request_seconds:g} s (--request-seconds)")
            if isinstance(event, Failed):
                return event
            usage = self._usage_of(desk, event)
            try:
                self._check_strays(desk)
            except StopRunError:
                self._charge(desk, usage)
                raise

    def _check_strays(self, desk: D) -> None:
        """An agent answers a call to a tool that it lacks by itself, and asks again without waiting for Twin."""
        if self._strays:
            check_budget(self.settings, self._tariff, desk.history.conversation.spent)
        if self._strays >= 2 * MAX_TURNS_WITHOUT_CALL:
            raise StopRunError("blocked", f"the agent made {self._strays} requests without calling a tool that it has")

    def _record(self, desk: D, event: Called | Said, usage: Usage | None) -> None:
        self._call = event.call if isinstance(event, Called) else None
        self._working_on, self._strays, self._failures, self._limits = None, 0, 0, 0
        text, calls = ("", [event.call]) if isinstance(event, Called) else (event.text, [])
        well_formed = [{**call, "args": call["args"] if isinstance(call["args"], dict) else {}} for call in calls]
        message = AIMessage(text, tool_calls=well_formed, response_metadata={"model_name": self._tariff.name})
        figures = usage.figures() if usage else {}  # none for the later calls of one reply
        desk.history.record(Reply(text, calls, _wall(desk), figures, message_to_dict(message)))

    def _recover(self, desk: D, failure: Failed) -> None:
        """The next turn starts a new agent, perhaps after a wait, unless the run must stop."""
        assert self._agent
        name, advice, reason = self._agent.name, self._agent.login_advice, " ".join(failure.reason.split())[:300]
        self.close()
        if failure.kind != "died":
            self._charge(desk, Usage())
        match failure.kind:
            case "login":
                advice = "check the key for --base-url" if self.settings.base_url else advice
                raise StopRunError("error", f"{name} was not let in ({reason}): {advice}")
            case "rejected":
                raise StopRunError("error", f"{name}'s request was refused: {reason}")
            case "overflow":
                if not memory.trim(desk, self.role):
                    raise StopRunError("blocked", f"one brief does not fit {name}'s context: {reason}")
            case "limit":
                if not self._limits:
                    logger.warning("%s is at a usage limit, which Twin will wait out: %s", name, reason)
                self._next_try = time.monotonic() + min(LIMIT_SECONDS * 2**self._limits, MAX_LIMIT_SECONDS)
                self._limits += 1
            case _:
                if self._failures == RETRIES:
                    raise StopRunError("error", f"{name} failed {RETRIES + 1} times in a row: {reason}")
                self._next_try = time.monotonic() + RETRY_SECONDS * (2**self._failures - 1)
                self._failures += 1

    @property
    def _tariff(self) -> Tariff:
        assert self._agent
        return _tariff_of(self._agent.model, given=self.settings.price)

    def _usage_of(self, desk: D, used: Used) -> Usage:
        reply = AIMessage("", usage_metadata=used.report)
        return self._tariff.usage_of(reply, memory.request_size(desk, self.role))

    def _charge(self, desk: D, usage: Usage, reserve: bool = False) -> None:
        desk.history.record(Charge(_wall(desk), usage.figures(), reserve))


_tariff_of = lru_cache(maxsize=16)(Tariff)  # looking a price up is slow


def _attempt[**P](step: Callable[P, None], *args: P.args, **kwargs: P.kwargs) -> Failed | None:
    """The SDKs have no one class for their errors."""
    try:
        step(*args, **kwargs)
    except StopRunError:
        raise
    except Exception as error:
        return Failed("died", str(error) or type(error).__name__)
    return None


def _wall(desk: Desk) -> str:
    brief = desk.history.conversation.brief
    assert brief, "a wall briefs its author first"
    return brief.wall


def _so_far(conversation: Conversation) -> Report:
    """Only the pictures that are still unread come along."""
    news = unread(conversation)
    if not conversation.turns:
        return news
    as_json = partial(json.dumps, ensure_ascii=False)
    return Report(prompts.render("agents/so_far", parts=conversation.messages, json=as_json), news.pictures)


def _nudge(conversation: Conversation) -> Report:
    news = unread(conversation)
    return Report(f"{news.text}\n\n{prompts.phrase('use_a_tool')}".strip(), news.pictures)
