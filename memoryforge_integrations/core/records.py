"""What a caller gets back from the store."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Final

USER_KINDS: Final = ("semantic", "episodic", "procedural")
LESSON_KIND: Final = "failure"


@dataclass(frozen=True, slots=True)
class Memory:
    """One stored memory. `metadata` is exactly what was given."""

    id: str
    text: str
    kind: str
    metadata: dict[str, Any]
    confidence: float
    created_at: datetime
    expires_at: datetime | None


@dataclass(frozen=True, slots=True)
class Match:
    """A memory and how well it answers a query, from 0 to 1."""

    memory: Memory
    score: float
