"""The settings that an author's workbench reads."""

from pydantic import Field

from twin.authors.chat.settings import ModelSettings


class BenchSettings(ModelSettings):
    search_seconds: float = Field(30, gt=0, le=3600, description="Time for one search of the twin.")
