"""`MemoryForgeRetriever`: `recall` as a LlamaIndex retriever."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from llama_index.core.callbacks import CallbackManager
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import IndexNode, NodeWithScore, QueryBundle
from llama_index.core.vector_stores import MetadataFilters

from ..core.for_adapters import documents
from ..core.for_adapters.options import checked_forge
from ..core.forge import MemoryForge
from ..core.records import SearchMode
from ..core.util.async_twins import as_a_call
from ._filters import filter_from
from ._nodes import node_from


class MemoryForgeRetriever(BaseRetriever):
    """Finds memories by meaning and keywords, and along their links. It needs no index.

    Args:
        similarity_top_k: How many to return at most.
        filters: `MetadataFilters`, or a filter as `MemoryForge.recall` takes it.

    The other options are those of `MemoryForge.recall`.
    """

    def __init__(
        self,
        forge: MemoryForge,
        *,
        similarity_top_k: int = 5,
        mode: SearchMode = "hybrid",
        kind: str | None = None,
        filters: MetadataFilters | Mapping[str, Any] | None = None,
        min_score: float | None = None,
        hops: int = 0,
        callback_manager: CallbackManager | None = None,
        object_map: dict[str, Any] | None = None,
        objects: list[IndexNode] | None = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(callback_manager, object_map, objects, verbose)
        self.similarity_top_k = similarity_top_k
        self._finder = documents.finder(checked_forge(forge), filter_from(filters), kind=kind)
        self._mode, self._min_score, self._hops = mode, min_score, hops

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        # A transform such as HyDE names what to embed. A bundle's own vector may be another model's.
        texts, vector = query_bundle.custom_embedding_strs, None
        if texts and self._mode != "text":
            vector = np.mean([self._finder.embed(text) for text in texts], axis=0).tolist()
        hits = self._finder.ranked(
            query_bundle.query_str,
            self.similarity_top_k,
            self._mode,
            hops=self._hops,
            min_score=self._min_score,
            vector=vector,
        )
        return [NodeWithScore(node=node_from(entry), score=score) for entry, score in hits]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await as_a_call(self._retrieve, query_bundle)
