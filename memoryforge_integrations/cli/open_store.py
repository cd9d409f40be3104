"""Opening a store from the command line, where an embedder has to be named rather than passed."""

import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from ..core.errors import InvalidInputError
from ..core.forge import MemoryForge, handle_of, view_on
from ..core.storage.rows.branch import MAIN
from ..core.storage.rows.embedders import KEYWORDS_ONLY, EmbedderId
from ..core.storage.store import Handle, Store

EMBEDDINGS_HELP = (
    "'default', 'none' for keywords only, 'titan' (or 'titan-512', 'titan-256') on Bedrock, "
    "or MODULE:NAME of an embedder or a function that makes one."
)

_TITAN_SIZES = {"titan": 1024, "titan-1024": 1024, "titan-512": 512, "titan-256": 256}

Embeddings = Annotated[str | None, typer.Option(envvar="MEMORYFORGE_EMBEDDINGS", help=EMBEDDINGS_HELP)]


def open_forge(url: str | None, namespace: str, embeddings: str | None, branch: str = MAIN) -> MemoryForge:
    """With no embedder named, a store keeps its own if that has a name here."""
    if embeddings is None:
        embeddings = name_for(embedder_id_in(url))
    return MemoryForge(url, namespace=namespace, branch=branch, embeddings=embeddings_named(embeddings))


@contextmanager
def open_to_search(
    url: str | None, namespace: str, embeddings: str | None, branch: str = MAIN
) -> Iterator[MemoryForge]:
    """Open a forge that never chooses an embedder for a store that has none, unless one was named.

    A search embeds lessons, and that would otherwise bind a store that holds only lessons to a guess.
    """
    with open_forge(url, namespace, embeddings, branch) as forge:
        store, opened = handle_of(forge)
        yield view_on(
            forge, Handle(store.with_embedder(store.embedder, setup=embeddings is not None), opened)
        )


def embedder_id_in(url: str | None) -> EmbedderId | None:
    """That of the store's embedder, if it has one yet."""
    store = Store(url, None, setup=True)
    with closing(store.database):
        active = store.vectors.active()
    return active.embedder_id if active else None


def name_for(embedder_id: EmbedderId | None) -> str:
    if embedder_id is None:
        return "titan" if "titan-embed" in os.environ.get("EMBEDDING_MODEL_ID", "") else "default"
    if "titan-embed-text-v2" in embedder_id.name:
        return f"titan-{embedder_id.dimensions}"
    return "none" if embedder_id == KEYWORDS_ONLY else "default"


def embeddings_named(name: str) -> Any:
    """What to pass as `embeddings=`."""
    if name in ("default", "none"):
        return None if name == "default" else False
    if name in _TITAN_SIZES:
        try:
            from ..aws import TitanEmbeddings
        except ImportError as error:
            raise InvalidInputError(str(error)) from None
        return TitanEmbeddings(dimensions=_TITAN_SIZES[name])
    module, _, attribute = name.partition(":")
    if not module or not attribute:
        raise InvalidInputError(f"--embeddings must be {EMBEDDINGS_HELP} It was {name!r}.")
    sys.path.append(str(Path.cwd()))
    try:
        found = getattr(importlib.import_module(module), attribute)
        # A LlamaIndex embedder is callable too.
        is_embedder = hasattr(found, "embed_documents") or hasattr(found, "get_text_embedding_batch")
        embedder = found if is_embedder and not isinstance(found, type) else found()
    except Exception as error:
        raise InvalidInputError(f"The embedder {name} could not be loaded: {error}") from error
    if embedder is None or embedder is False:
        raise InvalidInputError(f"{name} returned {embedder}, not an embedder.")
    return embedder
