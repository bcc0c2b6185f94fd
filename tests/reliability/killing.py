"""Plays a scripted game in processes that are killed at seeded lines of the loop, and checks what each leaves."""

import multiprocessing
import os
import random
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import twin
from tests.arc_server import arc_server
from tests.conftest import TWINS
from tests.model_server import Call, ModelServer
from tests.sandbox.harness import eventually, has_ended
from twin.errors import BadInputError
from twin.evals.audit import audit
from twin.games import online
from twin.graph import runs
from twin.journal.storage import Journal

ROOT = Path(twin.__file__).parent
LOOP = ["graph/nodes/", "graph/run.py", "graph/runs.py", "graph/interrupts.py", "graph/sending.py"]
LOOP += ["authors/tool_loop.py", "authors/tools.py", "authors/role.py"]
LOOP += ["journal/storage.py", "games/local.py", "games/online.py", "games/service.py", "sandbox/link.py"]
SOURCE = (TWINS / "maze.py").read_text() + "# edits: |\n"

processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["tests.reliability.warm"])


def patch(old, new):
    return f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE"


# Doing any of these calls twice, or not at all, would show in the actions or in the final twin.
SCRIPT = [
    Call("play", {"probe": [4]}),
    Call("edit", {"source": SOURCE.replace("3: (0, -TILE)", "3: (0, 0)"), "probe": [2, 1, 3, 3]}),
    [Call("notes", {"text": "3 is left"}), Call("edit", {"patch": patch("edits: |", "edits: ||")})],
    Call("edit", {"patch": patch("3: (0, 0)", "3: (0, -TILE)"), "probe": [1, 0, 3], "hold": True}),
    Call("play", {}),
]


def next_step(request):
    return SCRIPT[min(sum(item.get("type") == "reasoning" for item in request["input"]), len(SCRIPT) - 1)]


def live(folder, settings, environment, prepare, report):
    """One process's share of a run. `prepare` sets its trap."""
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    online.SETTLE_SECONDS = 0.02
    prepare(report)
    with suppress(KeyboardInterrupt):
        report.send(twin.resume(folder) if has_begun(folder) else twin.play("maze", out=folder, **settings))
    report.send(lines_run)


def has_begun(folder):
    with suppress(BadInputError):
        return Journal.of_run(folder, None)


lines_run = Counter()


class KillAt:
    """Signals its own process as it is about to run the loop's Nth line."""

    def __init__(self, line=None, number=signal.SIGKILL):
        self.line, self.number = line, number

    def __call__(self, report):
        watched = tuple(str(ROOT / name) for name in LOOP)

        def on_line(code, _line):
            if not code.co_filename.startswith(watched):
                return sys.monitoring.DISABLE
            lines_run["all"] += 1
            if lines_run["all"] == self.line:
                report.send((Path(code.co_filename).relative_to(ROOT).as_posix(), descendants(os.getpid())))
                os.kill(os.getpid(), self.number)

        sys.monitoring.use_tool_id(sys.monitoring.DEBUGGER_ID, "kills")
        sys.monitoring.register_callback(sys.monitoring.DEBUGGER_ID, sys.monitoring.events.LINE, on_line)
        sys.monitoring.set_events(sys.monitoring.DEBUGGER_ID, sys.monitoring.events.LINE)


def descendants(pid):
    """The workers' supervisors, and their children."""
    table = subprocess.run(["ps", "-Ao", "pid=,ppid="], capture_output=True, text=True).stdout.splitlines()
    parents = dict(map(int, row.split()) for row in table)
    return [child for child, parent in parents.items() if pid in (parent, parents.get(parent))]


class Trials(ExitStack):
    """The servers, and a run that nothing disturbed, to which every other is held."""

    def __init__(self, scratch, online):
        super().__init__()
        self.scratch, self.tally, self.places = scratch, Counter(), Counter()
        self.model = self.enter_context(ModelServer(next_step))
        self.arc = self.enter_context(arc_server(cache=scratch / "cache")) if online else None
        self.settings = {"author": "model", "base_url": self.model.url, "online": online, "vision": False}
        self.new_run()
        result, lines = self.life(KillAt())
        assert result.status == "won", result.reason
        self.whole, self.lines = runs.read(self.folder), lines["all"]

    def new_run(self):
        self.folder = Path(tempfile.mkdtemp(dir=self.scratch))
        self.model.requests.clear()
        if self.arc:
            self.arc.applied.clear()

    def start(self, prepare):
        reports, report = processes.Pipe(duplex=False)
        given = self.folder, self.settings, self.arc.env if self.arc else {}, prepare, report
        self.process = processes.Process(target=live, args=given)
        self.process.start()
        report.close()
        return reports

    def life(self, prepare):
        """What the process reported before it ended."""
        reported = []
        with self.start(prepare) as reports, suppress(EOFError):
            while True:
                reported.append(reports.recv())
        self.process.join()
        assert self.process.exitcode <= 0, "the process failed with a traceback"
        return reported

    def kill(self, times, number, seed):
        """Resumes after each kill, and starts another run whenever one ends. The last is played to its end."""
        draw, left = random.Random(seed), times
        while left:
            self.new_run()
            while True:
                first, *_ = self.life(KillAt(draw.randint(1, self.lines // 3) if left else None, number))
                if not isinstance(first, tuple):
                    break
                place, workers = first
                left, self.places[place] = left - 1, self.places[place] + 1
                assert eventually(lambda: all(map(has_ended, workers))), f"a kill in {place} left a worker"  # noqa: B023
                self.check_cut_off(number)
            self.check_ended(first)

    def check_cut_off(self, number):
        if not has_begun(self.folder):
            return
        history = runs.read(self.folder)
        taken = actions_of(history)
        assert taken == actions_of(self.whole)[: len(taken)]
        self.tally["kills with an action claimed and unanswered"] += bool(history.playthrough.claim)
        if self.arc:
            in_doubt = [history.playthrough.claim.action] if history.playthrough.claim else []
            assert self.arc.actions() in (taken, taken + in_doubt)
            assert number == signal.SIGKILL or self.arc.actions() == taken
        unstored = len(self.model.requests) - history.conversation.turns
        assert unstored in (0, 1)
        self.tally["kills between a model's reply and its entry"] += unstored
        del self.model.requests[history.conversation.turns :]

    def check_ended(self, result):
        history, whole = runs.read(self.folder), self.whole
        taken = actions_of(history)
        assert len(self.model.requests) == history.conversation.turns
        assert audit(self.folder).findings == []
        if result.status == "won":
            assert (taken, history.twin, history.conversation.turns) == (
                actions_of(whole),
                whole.twin,
                whole.conversation.turns,
            )
            assert not self.arc or self.arc.actions() == taken
            self.tally["runs won with the same actions"] += 1
        else:
            lost = history.playthrough.claim.action
            assert result.reason.startswith(f"action {len(history.log)} ({lost}) was applied, but its frame is lost")
            assert self.arc.actions() == [*taken, lost]
            self.tally["runs stopped, naming an action whose reply was lost"] += 1


def actions_of(history):
    return [entry.action for entry in history.log[1:]]
