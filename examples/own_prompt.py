"""Override any template with a file of the same name. prompts/manual.md adds a line to Twin's own manual.

The author `external` waits for a person, so this shows what a model would read, and calls none.
"""

from pathlib import Path

from langgraph.checkpoint.memory import InMemorySaver

from twin.graph import build

graph = build(checkpointer=InMemorySaver())
settings = {"author": "external", "prompts": Path(__file__).with_name("prompts")}
waiting = graph.invoke({"game": "maze"}, {"configurable": {"thread_id": "1"}}, context=settings)

[question] = waiting["__interrupt__"]
print("The manual now ends:", question.value["manual"].splitlines()[-1])
