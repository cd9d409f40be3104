"""Whose long-term memory a call of an agent uses."""

from typing import Any

from ..core.forge import MemoryForge
from ..core.records import namespace_of
from ..guard import NameSource, scoped
from ..langgraph._shared.runs import authenticated_user


def memory_of(forge: MemoryForge, namespace: NameSource, runtime: Any) -> MemoryForge:
    """With no `namespace`, each user whom the server has authenticated has one of their own."""
    if namespace is None and (user := authenticated_user(runtime)):
        return forge.scope(namespace_of(user, forge.namespace))
    return scoped(forge, namespace, runtime)
