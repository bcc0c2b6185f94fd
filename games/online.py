"""A game played live over the ARC REST API, where no action can be taken back and no frame can be asked for again."""

import hashlib
import logging
import threading
import time
from contextlib import closing, suppress
from itertools import pairwise
from typing import Any

from twin.errors import BadInputError
from twin.frames import CLICK, RESET, Action
from twin.games.answers import action_name, transition
from twin.games.base import GameInfo
from twin.games.baselines import true_baselines
from twin.games.cards import Card, actions_of, close_card, join, open_card, read_card, score_of, without_cookies
from twin.games.service import LateReplyError, LostReplyError, RefusedError, Service, ServiceError
from twin.log import Log, Transition

__all__ = ["OnlineGame", "close_card", "open_card"]

SETTLE_SECONDS = 2.0  # for a request that is still on its way to be counted
MAX_SENDS = 5
IDLE_SECONDS = 600.0
ABANDONED_SECONDS = 3 * 3600.0
PLAYED_ELSEWHERE = "another copy of the run has played on, and only that copy can be resumed"


class OnlineGame:
    """With no card, it opens its own and closes it when the run has finished.

    `server_score` and `server_actions` are set then.
    """

    def __init__(self, info: GameInfo, competition: bool = False, card: Card | None = None) -> None:
        self.info, self.card, self.guid = GameInfo(info.id, true_baselines(info.baselines)), card, ""
        self._listed_baselines = info.baselines
        self.server_score: float | None = None
        self.server_actions: int | None = None
        self._competition, self._owns_card = competition, card is None
        self._service = Service()
        self._closed = threading.Event()
        self._keeper: threading.Thread | None = None
        self._resumed = False  # and the service's count has not been compared with the log's since
        self._last_action = time.monotonic()

    def open(self) -> tuple[Transition, int]:
        self.card = self.card or open_card(competition=self._competition)
        join(self._service, self.card)
        try:
            # Outside competition mode a lost opening costs only an empty play on the card, so it may be repeated.
            reply = self._service.json("/api/cmd/RESET", self._ids(), once=self.card["competition"])
            opening, self.guid = transition(None, RESET, reply), str(reply["guid"])
            levels = int(reply.get("win_levels") or reply.get("win_score") or len(self.info.baselines))
        except (RefusedError, LostReplyError) as error:
            read_card(self._service, self.card)
            rule = " (competition mode opens each game only once)" if self.card["competition"] else ""
            raise ServiceError(f"the game did not open{rule}: {error}") from error
        except (KeyError, TypeError, ValueError) as error:
            raise ServiceError(f"the game's opening frame is malformed: {error}") from error
        self.info = GameInfo(self.info.id, true_baselines(self._listed_baselines, levels, opening.available))
        self._start_keeping_alive()
        return opening, levels

    def session(self) -> dict[str, Any]:
        card = self.card and without_cookies(self.card)
        return {"version": 2, "card": card, "guid": self.guid, "owns_card": self._owns_card}

    def secrets(self) -> dict[str, Any]:
        return {"cookies": self._service.cookies}

    def attach(self, log: Log, session: dict[str, Any], secrets: dict[str, Any] | None = None) -> None:
        """The count is checked by the next `act` or `recover`, since only they know if an action is in doubt."""
        if self._closed.is_set():
            self._service, self._closed, self._keeper, self.guid = Service(), threading.Event(), None, ""
        if session["guid"] != self.guid:
            cookies = (secrets or session["card"]).get("cookies", {})  # a version 1 session holds them itself
            card = session["card"] | {"cookies": cookies}
            join(self._service, card)
            self.card, self.guid, self._owns_card = card, session["guid"], session["owns_card"]
        self._resumed = True
        self._start_keeping_alive()

    def act(self, action: Action, log: Log) -> Transition:
        if self._resumed:
            self._require_same_count(log)
        return self._send(action, log, doubt="")

    def recover(self, action: Action, log: Log) -> Transition:
        return self._send(action, log, doubt="the run stopped before its reply was stored")

    def close(self, finished: bool) -> None:
        """A scorecard that cannot be closed does not undo a finished run, so that is only a warning."""
        if self._closed.is_set():
            return
        self._closed.set()
        with closing(self._service):
            if finished and self.card:
                try:
                    card = self._current_card()
                    scorecard = close_card(card) if self._owns_card else read_card(self._service, card)
                    self.server_score = score_of(scorecard or {}, self.guid)
                    self.server_actions = actions_of(scorecard or {}, self.guid)
                except ServiceError as error:
                    logging.getLogger(__name__).warning("The service's score is not known: %s", error)

    def _send(self, action: Action, log: Log, doubt: str) -> Transition:
        """`doubt` says why the action may have been applied already. Only the scorecard's count can lift it."""
        name = f"action {len(log)} ({action})"
        for _ in range(MAX_SENDS):
            if doubt:
                self._require_not_applied(name, log, doubt)
            if self.card and self.card["competition"]:
                self._claim_on_this_machine(len(log))
            try:
                answer = self._command(name, action, log[-1])
            except LateReplyError as error:
                raise ServiceError(f"the fate of {name} is unknown: {error}; resume the run to settle it") from error
            except LostReplyError as error:
                doubt = error.reason
                continue
            if doubt and (self._counted() or 0) > countable([*log, answer]):
                raise ServiceError(f"{name} was applied twice: the service took the first request late")
            return answer
        raise ServiceError(f"{name} had no reply in {MAX_SENDS} tries: {doubt}; resume the run to settle it")

    def _require_same_count(self, log: Log) -> None:
        try:
            counted, logged = self._counted(), countable(log)
        except ServiceError as error:
            raise ServiceError(f"action {len(log)} was not sent, as the scorecard cannot be read: {error}") from error
        if counted is not None and counted != logged:
            raise ServiceError(f"the scorecard counts {counted} actions, but this run has {logged}: {PLAYED_ELSEWHERE}")
        self._resumed = False

    def _claim_on_this_machine(self, number: int) -> None:
        """A competition's scorecard cannot be read, so the cache keeps the number of the last action that was sent."""
        path = self._service.folder / f"sent-{hashlib.sha256(self.guid.encode()).hexdigest()[:16]}"
        try:
            with path.open("ab") as tally:  # one byte for each action, so that a crash cannot garble the number
                sent = tally.tell()
                if sent >= number:
                    raise ServiceError(
                        f"this machine sent {sent} actions, but this run has {number - 1}: {PLAYED_ELSEWHERE}"
                    )
                tally.write(b"." * (number - sent))
        except OSError as error:
            raise ServiceError(f"cannot write {path} ({error.strerror}): set XDG_CACHE_HOME") from error

    def _require_not_applied(self, name: str, log: Log, doubt: str) -> None:
        time.sleep(SETTLE_SECONDS)
        try:
            counted, logged = self._counted(), countable(log)
        except ServiceError as error:
            raise ServiceError(f"the fate of {name} is unknown: {doubt}, and {error}") from error
        if counted is None:
            raise ServiceError(f"the fate of {name} is unknown: {doubt}, and the scorecard gives no count of actions")
        if counted == logged + 1:
            raise ServiceError(f"{name} was applied, but its frame is lost for good: {doubt}")
        if counted != logged:
            raise ServiceError(f"the fate of {name} is unknown: the service counts {counted} actions, not {logged}")

    def _command(self, name: str, action: Action, previous: Transition) -> Transition:
        body = self._ids() | {"guid": self.guid} | ({"x": action.x, "y": action.y} if action.id == CLICK else {})
        if action != RESET:
            del body["card_id"]  # with it, a server that has lost the play would quietly start another
        self._last_action = time.monotonic()
        self._start_keeping_alive()
        try:
            answer = transition(
                previous, action, self._service.json(f"/api/cmd/{action_name(action)}", body, once=True)
            )
        except RefusedError as error:
            if error.kind == "GAME_NOT_STARTED_ERROR" and previous.phase != "playing" and action != RESET:
                return Transition.after(previous, action, [], previous.level, previous.phase, previous.available)
            raise ServiceError(f"{name} was refused: {self._cause(error)}") from error
        except (KeyError, TypeError, ValueError) as error:
            raise LostReplyError(f"its reply was malformed ({error!s:.100})") from error
        if action == RESET and answer.level < previous.level:
            raise ServiceError(f"{name} restarted the whole game: the service has lost this playthrough")
        return answer

    def _cause(self, refusal: RefusedError) -> str:
        """The service says "game not found" when it is the scorecard that has gone."""
        try:
            self._counted()
        except ServiceError as error:
            return error.reason
        return refusal.reason

    def _counted(self) -> int | None:
        scorecard = self.card and read_card(self._service, self.card)
        return actions_of(scorecard or {}, self.guid)

    def _current_card(self) -> Card:
        return (self.card or {}) | self.secrets()

    def _ids(self) -> dict[str, Any]:
        return {"game_id": self.info.id, "card_id": self.card and self.card["card_id"]}

    def _start_keeping_alive(self) -> None:
        if self.card and not self.card["competition"] and not (self._keeper and self._keeper.is_alive()):
            self._keeper = threading.Thread(target=self._keep_alive, args=[self._closed], daemon=True)
            self._keeper.start()

    def _keep_alive(self, closed: threading.Event) -> None:
        """Only a command stops a card from expiring. Opening another play is one that costs no action and no score."""
        touched = self._last_action
        while not closed.wait(IDLE_SECONDS / 10) and time.monotonic() - self._last_action < ABANDONED_SECONDS:
            if time.monotonic() - max(touched, self._last_action) >= IDLE_SECONDS:
                with suppress(ServiceError, BadInputError), closing(Service()) as service:  # the next action names it
                    join(service, self._current_card())
                    service.request("/api/cmd/RESET", self._ids(), once=True)
                    touched = time.monotonic()


def countable(log: Log) -> int:
    """The service counts neither the opening nor an action that follows the end of the game."""
    return sum(before.phase == "playing" or entry.action == RESET for before, entry in pairwise(log))
