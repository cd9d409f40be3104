"""Agent memory that keeps an agent from making the same mistake twice."""

from .core.errors import MemoryForgeError
from .core.forge import MemoryForge
from .core.records import Match, Memory

__all__ = ["Match", "Memory", "MemoryForge", "MemoryForgeError"]
