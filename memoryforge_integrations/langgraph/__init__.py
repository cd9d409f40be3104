"""MemoryForge for LangGraph."""

from ._guarded_tools import add_guarded_tools
from ._recall_node import recall_failures

__all__ = ["add_guarded_tools", "recall_failures"]
