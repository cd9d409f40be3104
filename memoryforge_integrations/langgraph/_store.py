"""`MemoryForgeStore`: LangGraph's long-term store."""

import asyncio
import functools
import itertools
import json
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import Any, Literal

from langchain_core.embeddings import Embeddings
from langgraph.store.base import (
    BaseStore,
    GetOp,
    IndexConfig,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    TTLConfig,
    ensure_embeddings,
    get_text_at_path,
)
from langgraph.store.base.embed import EmbeddingsLambda
from pydantic_core import to_jsonable_python

from ..core.errors import InvalidInputError
from ..core.for_adapters import key_value
from ..core.for_adapters.key_value import Folder, KeyValueStore, Put
from ..core.for_adapters.options import checked_forge, with_embedder
from ..core.forge import MemoryForge
from ..core.validation import checked_limit, checked_metadata, json_form
from ._store_filters import filter_from, matches

_MINUTE = 60
_callers_loop: ContextVar[asyncio.AbstractEventLoop] = ContextVar("memoryforge_callers_loop")
# Threads that wait for an async embedder must not fill the loop's own pool, which the embedder may need.
_waiting_threads = ThreadPoolExecutor(32, "memoryforge-store")


class MemoryForgeStore(BaseStore):
    """A `BaseStore` inside the forge's namespace and branch. One object serves sync and async graphs.

    Args:
        index: What a `query` searches. By default whole values, embedded by the forge's embedder.
            `fields` names paths to embed instead, and `embed` another embedder. False embeds nothing.
        ttl: LangGraph's options for lifetimes, in minutes. An expired item is never returned.
    """

    supports_ttl = True

    def __init__(
        self,
        forge: MemoryForge,
        *,
        index: IndexConfig | Literal[False] | None = None,
        ttl: TTLConfig | None = None,
    ) -> None:
        checked_forge(forge)
        config: IndexConfig = index or {}
        embeddings = _embeddings(embed) if (embed := config.get("embed")) else None
        if embeddings is not None:
            forge = with_embedder(forge, embeddings)
        self._threads = _waiting_threads if isinstance(embeddings, _AsyncFunction) else None
        self._fields = None if index is False else config.get("fields") or ["$"]
        self.ttl_config = ttl
        sweep_minutes = (ttl or {}).get("sweep_interval_minutes")
        self._items = KeyValueStore(forge, sweep_minutes * _MINUTE if sweep_minutes else None)

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Reads see the store as it was before the batch. Its writes then happen together, or not at all."""
        ops = list(ops)
        puts = [self._put(op) for op in ops if isinstance(op, PutOp)]
        gotten = iter(self._items.get([(tuple(op.namespace), op.key) for op in ops if isinstance(op, GetOp)]))
        results: list[Result] = []
        to_refresh: list[key_value.Item] = []
        for op in ops:
            if isinstance(op, GetOp):
                item = next(gotten)
                to_refresh += [item] if item and op.refresh_ttl else []
                results.append(Item(**_fields_of(item)) if item else None)
            elif isinstance(op, SearchOp):
                prefix, query = tuple(op.namespace_prefix), (op.query or "") if self._fields else ""
                found = self._items.search(
                    prefix,
                    filter_from(op.filter and _as_json(op.filter, "filter")),
                    query,
                    op.limit,
                    op.offset,
                )
                to_refresh += found if op.refresh_ttl else []
                results.append([SearchItem(**_fields_of(item), score=item.score) for item in found])
            elif isinstance(op, ListNamespacesOp):
                results.append(self._namespaces(op))
            elif isinstance(op, PutOp):
                results.append(None)
            else:
                raise InvalidInputError(f"The store has no operation {type(op).__name__}.")
        self._items.refresh(to_refresh)
        self._items.put(puts)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        loop = asyncio.get_running_loop()

        def run(ops: list[Op]) -> list[Result]:
            _callers_loop.set(loop)
            return self.batch(ops)

        return await loop.run_in_executor(self._threads, copy_context().run, run, list(ops))

    def _put(self, op: PutOp) -> Put:
        folder = tuple(op.namespace)
        if op.value is None:
            return Put(folder, op.key, None)
        value = _as_json(op.value, "value")
        paths = (self._fields if op.index is None else op.index) if self._fields else None
        texts = [text for path in paths or () for text in get_text_at_path(value, path)]
        return Put(folder, op.key, value, texts, None if op.ttl is None else op.ttl * _MINUTE)

    def _namespaces(self, op: ListNamespacesOp) -> list[Folder]:
        conditions = op.match_conditions or ()
        prefix = next((each.path for each in conditions if each.match_type == "prefix"), ())
        folders = self._items.folders(tuple(itertools.takewhile(lambda label: label != "*", prefix)))
        found = {folder[: op.max_depth] for folder in folders if all(matches(c, folder) for c in conditions)}
        return sorted(found)[checked_limit(op.offset, "offset") :][: checked_limit(op.limit, "limit")]


class _AsyncFunction(EmbeddingsLambda):
    """An async function, run from the store's thread on the loop that its clients belong to."""

    model = EmbeddingsLambda.__name__  # The same embedder as its sync twin.

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        if loop := _callers_loop.get(None):
            return asyncio.run_coroutine_threadsafe(self.aembed_documents(texts), loop).result()
        return super().embed_documents(texts)


def _embeddings(embed: Any) -> Embeddings:
    embeddings = ensure_embeddings(embed)
    return _AsyncFunction(embeddings.afunc) if hasattr(embeddings, "afunc") else embeddings


def _as_json(value: Any, what: str) -> dict[str, Any]:
    """Times, UUIDs and models become JSON, as they do in LangGraph's database stores."""
    if not isinstance(value, Mapping):
        raise InvalidInputError(f"The {what} must be a mapping, not {type(value).__name__}.")
    convert = functools.partial(to_jsonable_python, fallback=json_form)
    try:
        return checked_metadata(json.loads(json.dumps(dict(value), default=convert)), what)
    except InvalidInputError:
        raise
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInputError(f"The {what} is not JSON: {error}") from None


def _fields_of(item: key_value.Item) -> dict[str, Any]:
    times = {"created_at": item.created_at, "updated_at": item.updated_at}
    return {"namespace": item.folder, "key": item.key, "value": item.value, **times}
