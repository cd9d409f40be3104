"""MemoryForge on AWS: Bedrock embeddings, a Lambda handler, and AgentCore Memory."""

import importlib.util

if importlib.util.find_spec("langchain_aws") is None:
    raise ImportError("The AWS features need an extra: pip install 'memoryforge-integrations[aws]'")

from ._lambda import make_handler
from ._titan import TitanEmbeddings

__all__ = ["TitanEmbeddings", "make_handler"]
