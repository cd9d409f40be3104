"""How far a memory can be trusted, from the times that acting on it worked or failed."""

import secrets
from dataclasses import replace
from typing import Any

from .errors import InvalidInputError
from .records import USER_KINDS
from .storage import memories
from .storage.branch import Branch, Writer
from .storage.memories import Entry

UNRATED = 0.5
_REMEMBERED_REPORTS = 32


def reinforce(branch: Branch, id: str, success: bool) -> float:
    # A commit whose answer was lost is tried again, and must not count twice.
    report = secrets.token_urlsafe(6)

    def count(writer: Writer) -> float:
        entry = memories.fetch(writer, [id]).get(id)
        if entry is None:
            raise InvalidInputError(f"There is no memory {id!r} to reinforce.")
        if entry.memory.kind not in USER_KINDS:
            raise InvalidInputError(f"{id!r} is a lesson, whose confidence comes from the outcomes of calls.")
        details: dict[str, Any] = {"successes": 0, "failures": 0, "reports": []} | (entry.details or {})
        if report in details["reports"]:
            return entry.memory.confidence
        details["successes" if success else "failures"] += 1
        details["reports"] = [*details["reports"], report][-_REMEMBERED_REPORTS:]
        # Laplace's rule: it nears the rate of success only as the evidence grows.
        confidence: float = (details["successes"] + 1) / (details["successes"] + details["failures"] + 2)
        memories.put(writer, [Entry(replace(entry.memory, confidence=confidence), details)])
        return confidence

    return branch.write([id], count)
