"""Puts the top-level folders into a wheel as `twin.NAME`.

In a clone, links in twin/ do that. A wheel does not rely on them, since git on Windows checks a link out as a file.
"""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class FoldersUnderTwin(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            build_data["force_include"] |= {folder: f"twin/{folder}" for folder in self.config["folders"]}
