"""MemoryForge for LlamaIndex."""

from .._extras import needing

with needing("llamaindex", "llama_index", __name__):
    from ._block import MemoryForgeBlock
    from ._chat_store import MemoryForgeChatStore
    from ._guard_tools import guard_tools
    from ._retriever import MemoryForgeRetriever
    from ._vector_store import MemoryForgeVectorStore

__all__ = [
    "MemoryForgeBlock",
    "MemoryForgeChatStore",
    "MemoryForgeRetriever",
    "MemoryForgeVectorStore",
    "guard_tools",
]
