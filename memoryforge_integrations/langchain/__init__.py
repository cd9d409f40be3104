"""MemoryForge for LangChain."""

from ._failure_middleware import FailureMemoryMiddleware

__all__ = ["FailureMemoryMiddleware"]
