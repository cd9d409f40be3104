"""`MemoryForgeVectorStore`: a namespace's memories as LangChain documents."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self, get_args
from uuid import UUID

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import VectorStore

from ..core.embeddings import Embedder
from ..core.errors import InvalidInputError
from ..core.for_adapters import documents
from ..core.for_adapters.documents import NewDocument
from ..core.for_adapters.options import (
    checked_forge,
    embedder_of,
    refuse_partitions,
    refuse_unknown,
    with_embedder,
)
from ..core.forge import MemoryForge
from ..core.records import SearchMode
from ..core.search.finder import Finder, Hit
from ..core.util.async_twins import in_thread
from ..core.validation import checked_choice, checked_list
from ._documents import document_from, filter_from

Filter = Mapping[str, Any] | Callable[[Document], bool] | None

# A retriever gives its `search_kwargs` to whichever kind of search it makes.
_SEARCH_OPTIONS = ("mode", "score_threshold", "fetch_k", "lambda_mult")


class MemoryForgeVectorStore(VectorStore):
    """A vector store whose documents are the forge's memories, embedded by the forge's embedder.

    Every search takes a `filter`. A score is a distance, as in langchain-postgres, so lower is nearer;
    a relevance is from 0 to 1.

    Args:
        mode: Search by `vector`, by keywords (`text`), or both (`hybrid`). A search may name its own.
    """

    def __init__(self, forge: MemoryForge, *, mode: SearchMode = "vector") -> None:
        self._forge = checked_forge(forge)
        self._mode = checked_choice(mode, get_args(SearchMode), "mode")

    @classmethod
    def from_texts(
        cls,
        texts: list[str],
        embedding: Embeddings | None = None,
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        forge: MemoryForge | None = None,
        **kwargs: Any,
    ) -> Self:
        """A store with these texts added. By default in `MemoryForge()`, and with the forge's embedder."""
        refuse_partitions(kwargs)
        if unknown := sorted(kwargs.keys() - {"mode"}):
            raise InvalidInputError(f"There is no option {unknown[0]!r} here. The database goes in forge=.")
        if forge is None:
            forge = MemoryForge(embeddings=embedding)
        elif embedding is not None:
            forge = with_embedder(forge, embedding)
        store = cls(forge, **kwargs)
        store.add_texts(texts, metadatas, ids=ids)
        return store

    @property
    def embeddings(self) -> Embeddings | None:
        embedder = embedder_of(self._forge)
        return _ForgeEmbeddings(embedder) if embedder else None

    def add_texts(
        self,
        texts: Iterable[str],
        metadatas: Sequence[Mapping[str, Any]] | None = None,
        *,
        ids: Sequence[str | None] | None = None,
        **kwargs: Any,
    ) -> list[str]:
        """Store all or none. An id replaces what had it; with none, equal documents are stored once."""
        return self._add(texts, ids or None, metadatas or None, None, kwargs)

    def add_embeddings(
        self,
        texts: Iterable[str],
        embeddings: Sequence[Sequence[float]],
        metadatas: Sequence[Mapping[str, Any]] | None = None,
        ids: Sequence[str | None] | None = None,
        **kwargs: Any,
    ) -> list[str]:
        """As `add_texts`, with vectors that the forge's embedding model has already made."""
        return self._add(texts, ids or None, metadatas or None, embeddings, kwargs)

    def add_documents(self, documents: list[Document], **kwargs: Any) -> list[str]:
        ids = kwargs.get("ids") or [document.id for document in documents]
        texts = [document.page_content for document in documents]
        return self._add(texts, ids, [document.metadata for document in documents], None, kwargs)

    def delete(self, ids: list[str] | None = None, *, filter: Filter = None, **kwargs: Any) -> bool:
        """Delete by ids, by a filter, or what meets both."""
        refuse_unknown(kwargs, (), "filter")
        chosen = None if ids is None else _as_texts(ids)
        if callable(filter):
            chosen, filter = self._passing(chosen, filter), None
        parsed = filter_from(filter)
        if chosen is None and parsed is None:
            raise InvalidInputError("Give delete() ids, or a filter that is not empty.")
        documents.delete(self._forge, chosen, parsed)
        return True

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        return list(map(document_from, documents.get(self._forge, _as_texts(ids))))

    def similarity_search(
        self, query: str, k: int = 4, filter: Filter = None, **kwargs: Any
    ) -> list[Document]:
        return [document for document, _ in self.similarity_search_with_score(query, k, filter, **kwargs)]

    def similarity_search_with_score(
        self, query: str, k: int = 4, filter: Filter = None, *, mode: SearchMode | None = None, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        """With the cosine distance or, in the other modes, 1 minus the score that `recall` gives."""
        finder, chosen = self._finder(filter, kwargs), mode or self._mode
        if chosen == "vector":
            return _with_distances(finder.nearest(finder.embed(query), k), kwargs)
        return _with_distances(finder.ranked(query, k, chosen), kwargs)

    def similarity_search_by_vector(
        self, embedding: list[float], k: int = 4, filter: Filter = None, **kwargs: Any
    ) -> list[Document]:
        found = self.similarity_search_with_score_by_vector(embedding, k, filter, **kwargs)
        return [document for document, _ in found]

    def similarity_search_with_score_by_vector(
        self, embedding: list[float], k: int = 4, filter: Filter = None, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        finder = self._finder(filter, kwargs)
        return _with_distances(finder.nearest(finder.checked(embedding), k), kwargs)

    def max_marginal_relevance_search(
        self,
        query: str,
        k: int = 4,
        fetch_k: int = 20,
        lambda_mult: float = 0.5,
        filter: Filter = None,
        **kwargs: Any,
    ) -> list[Document]:
        finder = self._finder(filter, kwargs)
        hits = finder.diverse(finder.embed(query), k, fetch_k, lambda_mult)
        return [document for document, _ in _with_distances(hits, kwargs)]

    def max_marginal_relevance_search_by_vector(
        self,
        embedding: list[float],
        k: int = 4,
        fetch_k: int = 20,
        lambda_mult: float = 0.5,
        filter: Filter = None,
        **kwargs: Any,
    ) -> list[Document]:
        finder = self._finder(filter, kwargs)
        hits = finder.diverse(finder.checked(embedding), k, fetch_k, lambda_mult)
        return [document for document, _ in _with_distances(hits, kwargs)]

    # The base class runs its own methods in a thread.
    aadd_embeddings = in_thread(add_embeddings)
    asimilarity_search_with_score_by_vector = in_thread(similarity_search_with_score_by_vector)

    def _select_relevance_score_fn(self) -> Callable[[float], float]:
        return lambda distance: min(max(1 - distance, 0.0), 1.0)

    def _finder(self, filter: Filter, options: dict[str, Any]) -> Finder:
        refuse_unknown(options, _SEARCH_OPTIONS, "filter")
        if callable(filter):
            return documents.finder(self._forge, among=self._passing(None, filter))
        return documents.finder(self._forge, filter_from(filter))

    def _passing(self, ids: list[str] | None, test: Callable[[Document], bool]) -> list[str]:
        return [entry.memory.id for entry in documents.get(self._forge, ids) if test(document_from(entry))]

    def _add(
        self, texts: Iterable[str], ids: Any, metadatas: Any, vectors: Any, options: dict[str, Any]
    ) -> list[str]:
        refuse_partitions(options)
        ids = None if ids is None else _as_texts(ids)
        columns = [checked_list(texts, "texts")]
        count = len(columns[0])
        for name, given in (("ids", ids), ("metadatas", metadatas), ("embeddings", vectors)):
            columns.append([None] * count if given is None else checked_list(given, name))
            if len(columns[-1]) != count:
                raise InvalidInputError(f"There are {count} texts but {len(columns[-1])} {name}.")
        return documents.add(self._forge, map(NewDocument, *columns))


class _ForgeEmbeddings(Embeddings):
    """The forge's embedder, whichever framework it came from."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self.model = embedder.name

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [row.tolist() for row in self._embedder.documents(texts)] if texts else []

    def embed_query(self, text: str) -> list[float]:
        return list(self._embedder.query(text).tolist())


def _as_texts(ids: Any) -> list[Any]:
    """langchain-postgres also takes the values of a UUID or an integer column."""
    return [str(id) if type(id) in (UUID, int) else id for id in checked_list(ids, "ids")]


def _with_distances(hits: Iterable[Hit], options: dict[str, Any]) -> list[tuple[Document, float]]:
    least = options.get("score_threshold") or 0
    return [(document_from(entry), 1 - score) for entry, score in hits if max(score, 0) >= least]
