"""The toolkit's own server on loopback, with a log of the actions that it applied and faults to order.

    with arc_server(cache=tmp_path) as server:
        subprocess.run([...], env=os.environ | server.env)
        server.fail(429, times=2)
        assert server.actions("maze-v1") == [...]

It runs in a thread, so it outlives any client process that a test kills. It adds what the hosted service has and the
toolkit's lacks: anonymous keys, game source, and a cookie without which a game cannot be reached.
"""

import logging
import os
import socket
import threading
import uuid
from collections import namedtuple
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from flask import jsonify, request
from werkzeug.serving import WSGIRequestHandler, make_server

from twin.frames import Action
from twin.games.folders import PRACTICE, find, scan

KEY = "test-key-5f1c9a7e"
COOKIE = "AWSALB"

Applied = namedtuple("Applied", "game_id guid action")


@dataclass
class Fault:
    what: object
    applied: bool
    path: str
    skip: int
    times: int


class QuietHandler(WSGIRequestHandler):
    def log(self, *args):
        pass


class ArcServer:
    def __init__(self, games_dir, cache, competition):
        self.games_dir, self.keys, self.faults = Path(games_dir), {KEY}, []
        self.applied = []  # every action that a game took; openings are in `plays`
        self.plays = []  # (game_id, guid)
        self.requests = []  # every path asked for
        self.closed = []  # the scorecards that clients closed
        self.on_applied = lambda: None
        self._lock = threading.Lock()
        self._app, self._api = self._toolkit_app(competition)
        self.arcade = self._api.arcade
        self._app.before_request(self._before)
        self._app.after_request(self._after)
        self._app.add_url_rule("/api/games/anonkey", view_func=self._anonymous_key)
        self._app.add_url_rule("/api/games/<game_id>/source", view_func=self._source)
        self.http = make_server("127.0.0.1", 0, self._app, threaded=True, request_handler=QuietHandler)
        self.url = f"http://127.0.0.1:{self.http.port}"
        self.env = {
            "ARC_BASE_URL": self.url,
            "ARC_API_KEY": KEY,
            "ARC_REQUESTS_PER_MINUTE": "600000",
            "XDG_CACHE_HOME": str(cache),
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }

    def actions(self, game_id=None):
        return [entry.action for entry in self.applied if game_id in (None, entry.game_id)]

    def fail(self, what, *, applied=False, path="/api/cmd/", skip=0, times=1):
        """After `skip` requests under `path`, spoils the next `times`, before or after they are `applied`.

        `what` is an HTTP status, "drop" to cut the connection, "garbage" for a 200 that is not JSON, or a function
        to call (to kill the client, say), after which the request goes on.
        """
        self.faults.append(Fault(what, applied, path, skip, times))

    def expire(self, idle_seconds=0):
        """What the toolkit's clean-up does each minute, for cards that have been idle this long."""
        manager = self.arcade.scorecard_manager
        for card_id in list(manager.scorecards):
            if manager.idle_duration_for(card_id).total_seconds() >= idle_seconds:
                for guid in manager.close_scorecard(card_id, None)[1]:
                    self._api.cleanup_environment(guid)

    @property
    def cards(self):
        """The open scorecards, by id."""
        return self.arcade.scorecard_manager.scorecards

    def _toolkit_app(self, competition):
        with mock.patch.dict(os.environ):  # importing the toolkit loads .env files
            from arc_agi import Arcade, OperationMode
            from arc_agi.server import create_app

            os.environ.pop("OPERATION_MODE", None)
            logging.getLogger("arc_agi.scorecard").disabled = True
            quiet = logging.Logger("arc_server", logging.CRITICAL)
            arcade = Arcade(KEY, "http://127.0.0.1", OperationMode.OFFLINE, str(self.games_dir), logger=quiet)
            return create_app(arcade, competition, on_scorecard_close=self.closed.append, renderer=self._record)

    def _record(self, steps, answer):
        taken = answer.action_input
        if steps == 1:
            self.plays.append((answer.game_id, answer.guid))
        else:
            action = Action(taken.id.value, taken.data.get("x", 0), taken.data.get("y", 0))
            self.applied.append(Applied(answer.game_id, answer.guid, action))
            self.on_applied()

    def _before(self):
        self.requests.append(request.path)
        if request.path != "/api/games/anonkey" and request.headers.get("X-API-Key") not in self.keys:
            return jsonify(error="unauthorized", message=f"no such key {request.headers.get('X-API-Key')}"), 401
        sticky = request.path.startswith(("/api/cmd/", "/api/scorecard/")) and not request.path.endswith("/open")
        if sticky and request.cookies.get(COOKIE) != "machine-1":
            return jsonify(error="SERVER_ERROR", message="not found on this machine"), 400
        request.fault = fault = self._next_fault()
        return self._spoil(fault.what) if fault and not fault.applied else None

    def _after(self, response):
        fault = getattr(request, "fault", None)
        if fault and fault.applied:
            response = self._spoil(fault.what) or response
        if request.path == "/api/scorecard/open":
            response.set_cookie(COOKIE, "machine-1")
            response.set_cookie("SESSION", f"of-{request.headers.get('X-API-Key')}")
        return response

    def _next_fault(self):
        with self._lock:
            for fault in self.faults:
                if fault.times and request.path.startswith(fault.path):
                    fault.skip -= 1
                    if fault.skip < 0:
                        fault.times -= 1
                        return fault
        return None

    def _spoil(self, what):
        if callable(what):
            what()
            return None
        if what == "drop":
            with suppress(OSError):
                request.environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
        if what in ("drop", "garbage"):
            return self._app.make_response("<html>")
        return self._app.make_response((jsonify(error="FAULT", message="as ordered"), what, {"Retry-After": "0"}))

    def _anonymous_key(self):
        key = f"anonymous-{uuid.uuid4()}"
        self.keys.add(key)
        return jsonify(api_key=key)

    def _source(self, game_id):
        return find(game_id, scan(self.games_dir)[0]).source().read_text()


@contextmanager
def arc_server(games_dir=PRACTICE, *, cache, competition=False):
    """`cache` is a scratch folder for the clients' cache. Put `server.env` in their environment."""
    server = ArcServer(games_dir, cache, competition)
    thread = threading.Thread(target=server.http.serve_forever, args=[0.01], daemon=True)
    thread.start()
    try:
        yield server
    finally:
        server.http.shutdown()
        thread.join()
        server.http.server_close()
