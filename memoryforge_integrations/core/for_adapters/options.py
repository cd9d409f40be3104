"""The options that adapters share: the forge, its embedder, and those meant for another kind of store."""

from collections.abc import Collection, Mapping
from typing import Any

from ..embeddings import Embedder, embedder_for
from ..errors import InvalidInputError
from ..forge import MemoryForge, handle_of, view_on
from ..storage.store import Handle

# How other stores name a part of their data.
_PARTITIONS = ("namespace", "collection", "collection_name", "tenant", "partition", "partition_name")
# They tune another store's speed or logging, and choose no documents.
_TUNING = ("batch_size", "ef_search", "hnsw_ef_search", "ivfflat_probes", "beam_size", "timeout", "verbose")


def checked_forge(forge: Any) -> MemoryForge:
    if not isinstance(forge, MemoryForge):
        raise InvalidInputError(f"The first argument must be a MemoryForge, not a {type(forge).__name__}.")
    return forge


def embedder_of(forge: MemoryForge) -> Embedder | None:
    return handle_of(forge).store.embedder


def with_embedder(forge: MemoryForge, embeddings: Any) -> MemoryForge:
    """A view of the forge that embeds with these. A store that another embedder wrote still refuses it."""
    store, branch = handle_of(forge)
    other = store.with_embedder(embedder_for(embeddings), setup=store.vectors.setup)
    return view_on(forge, Handle(other, branch))


def refuse_partitions(options: Mapping[str, Any]) -> None:
    """Refuse another store's option for keeping data apart, since ignoring it would mix users' data."""
    for name in _PARTITIONS:
        if options.get(name) is not None:
            raise InvalidInputError(
                f"There is no option {name!r} here. To keep data apart, use forge.scope({options[name]!r})."
            )


def refuse_unknown(options: Mapping[str, Any], known: Collection[str], filter_name: str) -> None:
    """Refuse an unknown option. It may be a filter, and ignoring one would find or delete too much."""
    refuse_partitions(options)
    for name, value in options.items():
        if value is not None and name not in known and name not in _TUNING:
            raise InvalidInputError(f"There is no option {name!r} here. A filter goes in {filter_name}=.")
