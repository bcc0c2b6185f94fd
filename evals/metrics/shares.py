"""A share that keeps its counts, so that runs can be pooled."""

from collections.abc import Iterable
from typing import Self

from pydantic import BaseModel, computed_field


class Share(BaseModel):
    count: int = 0
    of: int = 0

    @classmethod
    def among(cls, outcomes: Iterable[bool]) -> "Share":
        listed = list(outcomes)
        return cls(count=sum(listed), of=len(listed))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def share(self) -> float | None:
        return self.count / self.of if self.of else None

    def __add__(self, other: Self) -> Self:
        return type(self)(count=self.count + other.count, of=self.of + other.of)

    def __str__(self) -> str:
        return "-" if self.share is None else f"{self.share:.1%}"


class Ratio(Share):
    """Counts of two different things."""

    def __str__(self) -> str:
        return "-" if self.share is None else f"{self.share:.1f}".removesuffix(".0") + " to 1"
