"""MemoryForge for LangChain."""

import importlib
from typing import TYPE_CHECKING, Any

from .._extras import needing

if TYPE_CHECKING:
    from ._chat_history import MemoryForgeChatHistory
    from ._classic.callback import FailureCallback
    from ._classic.memory import MemoryForgeMemory
    from ._failure_middleware import FailureMemoryMiddleware
    from ._long_term_middleware import LongTermMemoryMiddleware
    from ._retriever import MemoryForgeRetriever
    from ._tools import memory_tools
    from ._vector_store import MemoryForgeVectorStore

__all__ = [
    "FailureCallback",
    "FailureMemoryMiddleware",
    "LongTermMemoryMiddleware",
    "MemoryForgeChatHistory",
    "MemoryForgeMemory",
    "MemoryForgeRetriever",
    "MemoryForgeVectorStore",
    "memory_tools",
]

# Loaded at first use: a vector store should not wait for the agent runtime, nor need langchain-classic.
_MODULES = {
    "FailureCallback": "._classic.callback",
    "FailureMemoryMiddleware": "._failure_middleware",
    "LongTermMemoryMiddleware": "._long_term_middleware",
    "MemoryForgeChatHistory": "._chat_history",
    "MemoryForgeMemory": "._classic.memory",
    "MemoryForgeRetriever": "._retriever",
    "MemoryForgeVectorStore": "._vector_store",
    "memory_tools": "._tools",
}

if not TYPE_CHECKING:  # A type checker would take it to mean that any name is valid.

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with needing("classic", "langchain_classic", name):
            return getattr(importlib.import_module(_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
