"""The request that asks which objects on a first frame the twin takes notice of."""

from twin.frames import unpack
from twin.kit.shapes import Obj
from twin.reading import reads
from twin.sandbox.requests.session import Message, session


def inspect(request: Message) -> Message:
    frame = unpack(request["frame"])[0]
    return {"read": [reads(session.twin, frame, request["level"], Obj(*found)) for found in request["objects"]]}


OPERATIONS = (inspect,)
