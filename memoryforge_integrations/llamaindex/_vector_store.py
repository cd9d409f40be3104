"""`MemoryForgeVectorStore`: a namespace's memories as LlamaIndex nodes."""

from collections.abc import Sequence
from typing import Any

from llama_index.core.schema import BaseNode, Document, MetadataMode
from llama_index.core.vector_stores.types import (
    BasePydanticVectorStore,
    MetadataFilters,
    VectorStoreQuery,
    VectorStoreQueryMode,
    VectorStoreQueryResult,
)
from pydantic import PrivateAttr

from ..core.errors import InvalidInputError
from ..core.filters import all_of, one_of
from ..core.for_adapters import documents
from ..core.for_adapters.options import checked_forge, refuse_partitions, refuse_unknown
from ..core.forge import MemoryForge
from ..core.search.finder import Finder, Hit
from ..core.util.async_twins import as_a_call
from ..core.validation import checked_id
from ._filters import filter_from
from ._nodes import SOURCE_KEY, document_from, is_a_node, node_from

_KEYWORD_MODES = (VectorStoreQueryMode.TEXT_SEARCH, VectorStoreQueryMode.SPARSE)
_HYBRID_MODES = (VectorStoreQueryMode.HYBRID, VectorStoreQueryMode.SEMANTIC_HYBRID)
_MMR_OPTIONS = ("mmr_threshold", "mmr_prefetch_k", "mmr_prefetch_factor")
_MMR_THRESHOLD = 0.5
_MMR_PREFETCH_FACTOR = 4
_MMR_LEAST_PREFETCH = 20


class MemoryForgeVectorStore(BasePydanticVectorStore):
    """A vector store whose nodes are the forge's memories.

    Open the forge with the index's embedding model, as `MemoryForge(embeddings=embed_model)`: the vectors
    that LlamaIndex computes share one table with those that the forge does.
    """

    stores_text: bool = True

    _forge: MemoryForge = PrivateAttr()
    _model_is_checked: bool = PrivateAttr(False)

    def __init__(self, forge: MemoryForge) -> None:
        super().__init__(stores_text=True)
        self._forge = checked_forge(forge)

    @classmethod
    def class_name(cls) -> str:
        return "MemoryForgeVectorStore"

    @property
    def client(self) -> MemoryForge:
        return self._forge

    def add(self, nodes: Sequence[BaseNode], **kwargs: Any) -> list[str]:
        """Store all of the nodes or none. The forge embeds one that has no embedding."""
        refuse_partitions(kwargs)
        new = list(map(document_from, nodes))
        for node in nodes:
            if not self._model_is_checked and node.embedding is not None and node.get_content():
                text = node.get_content(MetadataMode.EMBED)
                documents.refuse_other_model(self._forge, text, node.embedding)
                self._model_is_checked = True
        return documents.add(self._forge, new)

    def get_nodes(
        self, node_ids: list[str] | None = None, filters: MetadataFilters | None = None
    ) -> list[BaseNode]:
        return list(map(node_from, documents.get(self._forge, node_ids, filter_from(filters))))

    def delete(self, ref_doc_id: str, **delete_kwargs: Any) -> None:
        """Delete the nodes of a source document."""
        refuse_partitions(delete_kwargs)
        documents.delete(self._forge, None, one_of(SOURCE_KEY, [checked_id(ref_doc_id)]))
        # A pipeline with no splitter stores the document itself.
        if any(isinstance(node, Document) for node in self.get_nodes([ref_doc_id])):
            documents.delete(self._forge, [ref_doc_id])

    def delete_nodes(
        self, node_ids: list[str] | None = None, filters: MetadataFilters | None = None, **delete_kwargs: Any
    ) -> None:
        refuse_unknown(delete_kwargs, (), "filters")
        filter = filter_from(filters)
        if node_ids is None and filter is None:
            raise InvalidInputError("Give delete_nodes() ids, or filters. clear() deletes every node.")
        documents.delete(self._forge, node_ids, filter)

    def clear(self) -> None:
        """Delete the nodes that were added. The namespace's other memories stay."""
        nodes = filter(is_a_node, documents.get(self._forge, None))
        documents.delete(self._forge, [entry.memory.id for entry in nodes])

    def query(self, query: VectorStoreQuery, **kwargs: Any) -> VectorStoreQueryResult:
        refuse_unknown(kwargs, _MMR_OPTIONS, "filters")
        sources = one_of(SOURCE_KEY, map(checked_id, query.doc_ids)) if query.doc_ids else None
        filter = all_of([filter_from(query.filters), sources])
        # `as_retriever` sends an empty list to mean every node.
        hits = _search(documents.finder(self._forge, filter, among=query.node_ids or None), query, kwargs)
        return VectorStoreQueryResult(
            nodes=[node_from(hit.entry) for hit in hits],
            similarities=[max(hit.score, 0.0) for hit in hits],
            ids=[hit.entry.memory.id for hit in hits],
        )

    # The base class would run each of these on the event loop.

    async def async_add(self, nodes: Sequence[BaseNode], **kwargs: Any) -> list[str]:
        return await as_a_call(self.add, nodes, **kwargs)

    async def aget_nodes(
        self, node_ids: list[str] | None = None, filters: MetadataFilters | None = None
    ) -> list[BaseNode]:
        return await as_a_call(self.get_nodes, node_ids, filters)

    async def adelete(self, ref_doc_id: str, **delete_kwargs: Any) -> None:
        await as_a_call(self.delete, ref_doc_id, **delete_kwargs)

    async def adelete_nodes(
        self, node_ids: list[str] | None = None, filters: MetadataFilters | None = None, **delete_kwargs: Any
    ) -> None:
        await as_a_call(self.delete_nodes, node_ids, filters, **delete_kwargs)

    async def aclear(self) -> None:
        await as_a_call(self.clear)

    async def aquery(self, query: VectorStoreQuery, **kwargs: Any) -> VectorStoreQueryResult:
        return await as_a_call(self.query, query, **kwargs)


def _search(finder: Finder, query: VectorStoreQuery, options: dict[str, Any]) -> list[Hit]:
    mode, k, text, given = query.mode, query.similarity_top_k, query.query_str, query.query_embedding
    if mode in _KEYWORD_MODES:
        return finder.ranked(text or "", query.sparse_top_k or k, "text")
    if mode in _HYBRID_MODES:
        k = query.hybrid_top_k or k
        if text and query.alpha != 1:
            return finder.ranked(text, k, "text" if query.alpha == 0 else "hybrid", vector=given)
    elif mode not in (VectorStoreQueryMode.DEFAULT, VectorStoreQueryMode.MMR):
        name = getattr(mode, "value", mode)
        raise InvalidInputError(
            f"There is no query mode {name!r} here. Use default, text_search, hybrid or mmr."
        )
    if given is None and not text:
        raise InvalidInputError("The query has neither an embedding nor text.")
    vector = finder.embed(text or "") if given is None else finder.checked(given)
    if mode != VectorStoreQueryMode.MMR:
        return finder.nearest(vector, k)
    threshold = options.get("mmr_threshold", query.mmr_threshold)
    usual = max(int(k * options.get("mmr_prefetch_factor", _MMR_PREFETCH_FACTOR)), _MMR_LEAST_PREFETCH)
    prefetch = options.get("mmr_prefetch_k") or usual
    return finder.diverse(vector, k, prefetch, _MMR_THRESHOLD if threshold is None else threshold)
