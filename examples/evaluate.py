"""Score Twin with langsmith.evaluate. It needs no key, and uploads nothing unless UPLOAD is set to True."""

import uuid

from langsmith import Client, evaluate, tracing_context
from langsmith.schemas import Example

import twin

UPLOAD = False  # with True, give `data` the name of a dataset in LangSmith
games = [Example(id=uuid.uuid4(), dataset_id=uuid.uuid4(), inputs={"game": name}) for name in ("maze", "ferry")]


def play(inputs: dict) -> dict:
    with tracing_context(enabled=UPLOAD):  # upload_results=False alone would still send the graph's traces
        return twin.play(inputs["game"], author="builtin").model_dump()


def won(outputs: dict) -> bool:
    return outputs["status"] == "won"


def score(outputs: dict) -> float:
    return outputs["score"]


client = Client(auto_batch_tracing=UPLOAD)
for row in evaluate(play, data=games, evaluators=[won, score], client=client, upload_results=UPLOAD):
    marks = {mark.key: mark.score for mark in row["evaluation_results"]["results"]}
    print(row["example"].inputs["game"], marks)
