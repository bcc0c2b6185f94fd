"""What a server's routes say to a sweep."""

from pydantic import BaseModel, Field

from twin.journal.storage import Row

GRAPH = "twin"  # its name in langgraph.json


class Offer(BaseModel):
    by_default: list[str] = Field(description="The games of a sweep that names none.")
    baselines: dict[str, tuple[int, ...]] = Field(description="Of every game on offer.")
    release: str = ""
    prompts: str = Field("", description="A hash of the words that its models read.")


class JournalPage(BaseModel):
    entries: list[Row]
