"""The full set of seeded kills: `python -m tests.reliability`."""

import argparse
import json
import signal
import tempfile
from pathlib import Path

from tests.conftest import isolate_environment
from tests.reliability.killing import Trials

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--kills", type=int, default=200, help="half local and half online")
parser.add_argument("--signal", default="SIGKILL", choices=["SIGKILL", "SIGINT", "SIGTERM"])
parser.add_argument("--seed", type=int, default=0)
given = parser.parse_args()
cache = isolate_environment()
for online in (False, True):
    with tempfile.TemporaryDirectory() as scratch, Trials(Path(scratch), online) as trials:
        trials.kill(given.kills // 2, signal.Signals[given.signal], given.seed + online)
        whole = {
            "actions": len(trials.whole.log) - 1,
            "replies": trials.whole.conversation.turns,
            "lines": trials.lines,
        }
        print(json.dumps({"online": online, **whole, **trials.tally, "places": trials.places}), flush=True)
