"""The settings that an author's workbench reads. Each part of the method can be turned off, to measure its worth."""

from typing import Any, Literal

from pydantic import Field, model_validator

from twin.authors.chat.settings import ModelSettings
from twin.limits import Limits

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "facts": False,
        "skins": False,
        "search": "breadth_first",
        "search_depth": 8,
        "search_nodes": 20_000,
        "discovery": "signals",
        "discovery_depth": 14,
        "discovery_nodes": 30_000,
    }
}


class BenchSettings(ModelSettings):
    preset: Literal["paper"] | None = Field(
        None, description="paper is the method as published. A setting given beside it wins."
    )
    facts: bool = Field(True, description="Whether the harness fits holes, calls learn, and fills in skins.")
    skins: bool = Field(True, description="Whether it learns skins, mends small surprises, and lets the author watch.")
    search: Literal["portfolio", "breadth_first"] = Field(
        "portfolio", description="breadth_first uses no solve, no heuristic and no other strategy."
    )
    search_seconds: float = Field(30, gt=0, le=3600, description="CPU time for one search of the twin.")
    search_depth: int | None = Field(None, gt=0, description="The longest plan to search for. No limit by default.")
    search_nodes: int | None = Field(None, gt=0, description="States to expand in one search. No limit by default.")
    discovery: Literal["claims", "signals", "off"] = Field(
        "claims", description="How goals are found for a twin with none. signals are the paper's five."
    )
    discovery_depth: int | None = Field(None, gt=0, description="As search_depth, for goal discovery.")
    discovery_nodes: int | None = Field(None, gt=0, description="As search_nodes, for goal discovery.")

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: Any) -> Any:
        return PRESETS.get(str(given.get("preset")), {}) | given if isinstance(given, dict) else given

    @property
    def has_skins(self) -> bool:
        return self.facts and self.skins

    @property
    def search_limits(self) -> Limits:
        return Limits(self.search_seconds, self.search_depth, self.search_nodes, self.search == "breadth_first")

    @property
    def discovery_limits(self) -> Limits:
        plain = self.search == "breadth_first"
        return Limits(self.search_seconds / 2, self.discovery_depth, self.discovery_nodes, plain)
