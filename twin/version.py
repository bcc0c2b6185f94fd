"""One version of a twin: its source, its facts and its draws. To the host, all are only data."""

import copy
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from twin.draws import Draws
from twin.errors import BadInputError
from twin.looks import is_look
from twin.patches import Mend

MAX_SOURCE_BYTES = 256 * 1024
MAX_FACTS_BYTES = 16 * 1024 * 1024


@dataclass(frozen=True)
class Twin:
    source: str
    facts: Mapping[str, Any] = field(default_factory=dict)  # each key is the JSON text of the key that the twin uses
    draws: Draws = field(default_factory=Draws)  # they explain one log, so they are not saved with the twin's files

    def __post_init__(self) -> None:
        if (size := len(self.source.encode(errors="replace"))) > MAX_SOURCE_BYTES:
            raise BadInputError(f"the twin is {size:,} bytes, and the limit is {MAX_SOURCE_BYTES:,}")
        if (size := len(self.facts_json)) > MAX_FACTS_BYTES:
            raise BadInputError(f"the twin's facts are {size:,} bytes, and the limit is {MAX_FACTS_BYTES:,}")

    @cached_property
    def facts_json(self) -> str:
        return json.dumps(self.facts, sort_keys=True, separators=(",", ":"))

    @property
    def holes(self) -> dict[str, Any]:
        """The facts that were fitted, and not learned."""
        return {key: value for key, value in self.facts.items() if key.startswith('["hole", ')}

    @property
    def learned(self) -> dict[str, Any]:
        """The facts that the twin's `learn` wrote."""
        holes = self.holes
        return {key: value for key, value in self.facts.items() if key not in holes and not is_look(key)}

    def kept_across_edit(self) -> dict[str, Any]:
        """All else is found again from the log, since a new source may need less of it, or mean other things by it."""
        return self.holes

    @property
    def memorised_cells(self) -> int:
        """The cells that are kept under a position in the log, and so predict nothing elsewhere."""
        sprites = [value[2] for key, value in self.facts.items() if is_look(key, "memorised")]
        mends = [Mend(*value) for key, value in self.facts.items() if is_look(key, "mended")]
        sprites += [mend.fix for mend in mends if mend.first is not None]
        return sum(len(sprite) - sprite.count(".") - sprite.count(" ") for sprite in sprites)

    def with_draws(self, draws: Draws) -> "Twin":
        """Keeps the JSON and the hashes already made of the facts."""
        twin = copy.copy(self)
        object.__setattr__(twin, "draws", draws)
        return twin

    @property
    def id(self) -> str:
        if not self.draws:
            return self.id_without_draws
        return hashlib.sha256((self.id_without_draws + self.draws.hash).encode()).hexdigest()[:32]

    @cached_property
    def id_without_draws(self) -> str:
        return hashlib.sha256((json.dumps(self.source) + self.facts_json).encode()).hexdigest()[:32]

    @cached_property
    def rules_id(self) -> str:
        """Names the source and the facts that `step` can read. Learned looks and draws leave it as it is."""
        return Twin(self.source, {key: value for key, value in self.facts.items() if not is_look(key)}).id


IDENTITY = Twin("def step(state, action):\n    return state\n")
