"""MemoryForge on AWS: Bedrock embeddings, a Lambda handler, and AgentCore Memory."""

import importlib
import importlib.util
from typing import TYPE_CHECKING, Any

if importlib.util.find_spec("langchain_aws") is None:
    raise ImportError('MemoryForge on AWS needs the "aws" extra: pip install "memoryforge-integrations[aws]"')

if TYPE_CHECKING:
    from ._agentcore.reader import AgentCoreMemory
    from ._lambda import make_handler
    from ._titan import TitanEmbeddings

__all__ = ["AgentCoreMemory", "TitanEmbeddings", "make_handler"]

_HOMES = {"AgentCoreMemory": "._agentcore.reader", "TitanEmbeddings": "._titan", "make_handler": "._lambda"}


def __getattr__(name: str) -> Any:
    # Loaded at first use: the agent frameworks take seconds, and AgentCore needs none of them.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name], __name__), name)
