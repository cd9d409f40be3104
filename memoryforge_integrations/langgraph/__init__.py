"""MemoryForge for LangGraph."""

from ._guarded_tools import add_guarded_tools
from ._recall_node import recall_failures
from ._store import MemoryForgeStore

__all__ = ["MemoryForgeStore", "add_guarded_tools", "recall_failures"]
