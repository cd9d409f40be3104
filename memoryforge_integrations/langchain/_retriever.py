"""`MemoryForgeRetriever`: `recall` as a LangChain retriever."""

from typing import Any

from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from pydantic import ConfigDict, Field

from ..core.for_adapters import documents
from ..core.for_adapters.options import checked_forge, refuse_unknown
from ..core.forge import MemoryForge
from ..core.records import SearchMode
from ..core.util.async_twins import as_a_call
from ._documents import document_from, filter_from

_OPTIONS = ("k", "mode", "kind", "filter", "min_score", "hops")


class MemoryForgeRetriever(BaseRetriever):
    """Finds memories by meaning and keywords, and along their links.

    The options are those of `MemoryForge.recall`, and `invoke` takes each of them too.
    """

    model_config = ConfigDict(extra="forbid")

    forge: MemoryForge = Field(exclude=True)
    k: int = 4
    mode: SearchMode = "hybrid"
    kind: str | None = None
    filter: dict[str, Any] | None = None
    min_score: float | None = None
    hops: int = 0

    def __init__(self, forge: MemoryForge, **options: Any) -> None:
        super().__init__(**{"forge": checked_forge(forge), **options})

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        return self._recall(query, options)

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        return await as_a_call(self._recall, query, options)

    def _recall(self, query: str, options: dict[str, Any]) -> list[Document]:
        refuse_unknown(options, _OPTIONS, "filter")
        k, mode, kind, filter, min_score, hops = (options.get(name, getattr(self, name)) for name in _OPTIONS)
        finder = documents.finder(self.forge, filter_from(filter), kind=kind)
        return [
            document_from(hit.entry) for hit in finder.ranked(query, k, mode, hops=hops, min_score=min_score)
        ]
