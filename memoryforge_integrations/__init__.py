"""Agent memory that keeps an agent from making the same mistake twice."""

from .core.errors import MemoryForgeError, MergeConflictError
from .core.experience.results import Lesson, Outcome, Receipt, Verdict
from .core.forge import MemoryForge
from .core.records import Edge, Explanation, Match, Memory, Node, Statement
from .core.versions.comparing import Diff
from .guard import Decision, Guard, Run

__all__ = [
    "Decision",
    "Diff",
    "Edge",
    "Explanation",
    "Guard",
    "Lesson",
    "Match",
    "Memory",
    "MemoryForge",
    "MemoryForgeError",
    "MergeConflictError",
    "Node",
    "Outcome",
    "Receipt",
    "Run",
    "Statement",
    "Verdict",
]
