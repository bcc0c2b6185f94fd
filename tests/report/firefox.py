"""Drives the installed Firefox over WebDriver BiDi. Playwright drives only a Firefox of its own build."""

import json
import os
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "app.normandy.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.update.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}
KEYS = {"Tab": "\ue004", "Enter": "\ue006", "End": "\ue010", "Home": "\ue011", "ArrowRight": "\ue014"}


class Tab:
    def __init__(self, socket):
        self._socket, self._ids = socket, count()
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(timeout=120))).get("id") != number:
            pass
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, report, width):
        self.send("browsingContext.setViewport", context=self.context, viewport={"width": width, "height": 800})
        self.send("browsingContext.navigate", context=self.context, url=report.as_uri(), wait="complete")

    def evaluate(self, expression):
        expression = f"(async () => JSON.stringify(await ({expression}) ?? null))()"
        reply = self.send("script.evaluate", expression=expression, target={"context": self.context}, awaitPromise=True)
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def wait_for(self, condition):
        poll = f"function poll(done) {{ ({condition}) ? done() : setTimeout(poll, 20, done) }}"
        self.evaluate(f"new Promise({poll})")

    def press(self, key):
        strokes = [{"type": kind, "value": KEYS.get(key, key)} for kind in ("keyDown", "keyUp")]
        self.send(
            "input.performActions", context=self.context, actions=[{"type": "key", "id": "k", "actions": strokes}]
        )


@contextmanager
def firefox_tab(program, profile):
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in OFFLINE.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    environment = os.environ | {"HOME": str(profile), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            address = next(line.split()[-1].decode() for line in process.stderr if b"BiDi listening on" in line)
            with connect(f"{address}/session", proxy=None, max_size=None, open_timeout=60) as socket:
                yield Tab(socket)
        finally:
            process.terminate()
