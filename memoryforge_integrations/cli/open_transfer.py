"""Opening the two ends of a transfer."""

import functools
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from ..core.embeddings import DEFAULT_MODEL, Embedder, embedder_for
from ..core.errors import InvalidInputError
from ..core.storage.admin import dump, foreign
from ..core.storage.db import urls
from ..core.storage.rows.embedders import KEYWORDS_ONLY, EmbedderId
from ..core.storage.store import Store
from ..transfer import better_memory
from .open_store import embedder_id_in, embeddings_named, name_for


@contextmanager
def open_source(url: str | None) -> Iterator[Store]:
    """A store that must already exist: a mistyped path is no empty store."""
    if file := urls.file_of(urls.chosen(url)):
        _require_store(file)
    store = Store(url, None, setup=False)
    with closing(store.database):
        yield store


@contextmanager
def open_destination(url: str | None, embeddings: str | None, theirs: EmbedderId | None) -> Iterator[Store]:
    """With no embedder named, a store keeps its own, and a new one takes that of the source."""
    if embeddings is None:
        embedder = _embedder_of(embedder_id_in(url) or theirs)
    else:
        embedder = embedder_for(embeddings_named(embeddings))
    store = Store(url, embedder, setup=True)
    with closing(store.database):
        yield store


def are_one(store: Store, other: Store) -> bool:
    """Whether they are one database, perhaps through a link or as two users."""
    ours, theirs = (urls.resolve(each.database.description) for each in (store, other))
    if (our_file := urls.file_of(store.database.description)) and (
        their_file := urls.file_of(other.database.description)
    ):
        with suppress(OSError):
            return our_file.samefile(their_file)
    if (ours.host, ours.port, ours.database) != (theirs.host, theirs.port, theirs.database):
        return False
    # Behind a pooler, the user or an option may choose between databases at one address.
    return store.database.read(dump.created_at) == other.database.read(dump.created_at)


def _require_store(path: Path) -> None:
    if not path.is_file():
        raise InvalidInputError(f"There is no database at {path}. Name yours with --url.")
    if foreign.is_sqlite(path):
        with foreign.sqlite_file(path) as file:
            if better_memory.is_one(file) and "memoryforge_memories" not in file.tables:
                raise InvalidInputError(f"{path} is better-memory's. First run `memoryforge import {path}`.")


def _embedder_of(embedder_id: EmbedderId | None) -> Embedder | None:
    if embedder_id is None or embedder_id == KEYWORDS_ONLY or embedder_id.name == DEFAULT_MODEL:
        return embedder_for(embeddings_named(name_for(embedder_id)))

    @functools.cache
    def load() -> Any:  # Only if some text comes without its vector.
        if (name := name_for(embedder_id)) == "default":
            raise InvalidInputError("new texts need vectors. Name it with --embeddings MODULE:NAME.")
        return embeddings_named(name)

    return Embedder(
        embedder_id.name,
        lambda texts: load().embed_documents(texts),
        lambda text: load().embed_query(text),
        embedder_id.dimensions,
    )
