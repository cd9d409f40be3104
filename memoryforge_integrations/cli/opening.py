"""Opening a store from the command line, where an embedder has to be named rather than passed."""

import importlib
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from ..core.errors import InvalidInputError
from ..core.forge import MemoryForge
from ..core.storage.branch import MAIN
from ..core.storage.catalog import KEYWORDS_ONLY
from ..core.storage.store import Store

EMBEDDINGS_HELP = (
    "'default', 'none' for keywords only, or MODULE:NAME of an embedder or a function that makes one."
)

Embeddings = Annotated[str | None, typer.Option(envvar="MEMORYFORGE_EMBEDDINGS", help=EMBEDDINGS_HELP)]


def open_forge(url: str | None, namespace: str, embeddings: str | None, branch: str = MAIN) -> MemoryForge:
    """With no embedder named, a keyword-only store stays one and any other gets the default."""
    if embeddings is None:
        store = Store(url, None, setup=True)
        with closing(store.database):
            active = store.vectors.active()
        embeddings = "none" if active and active.signature == KEYWORDS_ONLY else "default"
    return MemoryForge(url, namespace=namespace, branch=branch, embeddings=embeddings_named(embeddings))


def embeddings_named(name: str) -> Any:
    """What to pass as `embeddings=`."""
    if name in ("default", "none"):
        return None if name == "default" else False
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
