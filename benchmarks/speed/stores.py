"""The embedded contenders, behind LangChain's interface and with their default settings."""

from pathlib import Path

from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import VectorStore

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.langchain import MemoryForgeVectorStore


def ours(location: Path | str, embeddings: Embeddings, namespace: str = "default") -> VectorStore:
    return MemoryForgeVectorStore(MemoryForge(location, embeddings=embeddings, namespace=namespace))


def chroma(path: Path, embeddings: Embeddings) -> VectorStore:
    from chromadb.config import Settings
    from langchain_chroma import Chroma

    quiet = Settings(anonymized_telemetry=False, is_persistent=True)
    return Chroma("bench", embeddings, persist_directory=str(path), client_settings=quiet)


OPENERS = {"ours": ours, "chroma": chroma}
