"""Agent memory that keeps an agent from making the same mistake twice."""

from .core.errors import MemoryForgeError
from .core.experience.results import Lesson, Outcome, Receipt, Verdict
from .core.forge import MemoryForge
from .core.records import Edge, Explanation, Match, Memory, Node

__all__ = [
    "Edge",
    "Explanation",
    "Lesson",
    "Match",
    "Memory",
    "MemoryForge",
    "MemoryForgeError",
    "Node",
    "Outcome",
    "Receipt",
    "Verdict",
]
