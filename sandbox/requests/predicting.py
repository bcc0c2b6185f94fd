"""The gate's requests. They carry first frames and actions, and no other frame."""

from functools import cache

from twin.dice import dice
from twin.facts import facts
from twin.frames import Action
from twin.looks import looks
from twin.replay import Replay
from twin.sandbox.requests.session import Message, session
from twin.script import cues_of


@cache
def _replay() -> Replay:
    return Replay(session.twin)


def replay(request: Message) -> Message:
    return _with_hooks(_feed(request))


def amend(request: Message) -> Message:
    """Takes the cells memorised for the last entry, and predicts that entry again."""
    facts.add(request["memorised"])
    return _with_hooks(_replay().last_again())


def _with_hooks(reply: Message) -> Message:
    called = [name for name, is_called in (("hole", facts.holes), ("chance", dice.used)) if is_called]
    return {**reply, "hooks": [*session.twin.hooks, *called, *sorted(looks.called)]}


def _feed(request: Message) -> Message:
    return _replay().feed(cues_of(request["script"]), request.get("start"))


def frames(request: Message) -> Message:
    _feed(request)
    return {"frames": _replay().frames(request["indices"])}


def predict(request: Message) -> Message:
    _feed(request)
    return _replay().predict(Action(*action) for action in request["actions"])


OPERATIONS = (replay, amend, frames, predict)
