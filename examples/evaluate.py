"""Score Twin with langsmith.evaluate. It needs no key and uploads nothing: drop upload_results to use LangSmith."""

import uuid

from langsmith import evaluate
from langsmith.schemas import Example

import twin

games = [Example(id=uuid.uuid4(), dataset_id=uuid.uuid4(), inputs={"game": name}) for name in ("maze", "ferry")]


def play(inputs: dict) -> dict:
    return twin.play(inputs["game"], author="builtin").model_dump()


def won(outputs: dict) -> bool:
    return outputs["status"] == "won"


def score(outputs: dict) -> float:
    return outputs["score"]


for row in evaluate(play, data=games, evaluators=[won, score], upload_results=False):
    marks = {mark.key: mark.score for mark in row["evaluation_results"]["results"]}
    print(row["example"].inputs["game"], marks)
