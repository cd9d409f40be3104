"""Embedders and vectors that come from a framework, and not from the forge."""

import copy
from typing import Any

import numpy as np

from ..embeddings import Vectors, embedder_for, matrix_of, unit_rows
from ..errors import EmbedderError, InvalidInputError
from ..forge import MemoryForge
from ..storage.rows.embedders import VectorCatalog
from ..storage.store import Store


def with_embedder(forge: MemoryForge, embeddings: Any) -> MemoryForge:
    """A view of the forge that embeds with these. A store that another embedder wrote still refuses it."""
    view, store = forge.scope(forge.namespace), copy.copy(forge._store)
    store.embedder = embedder_for(embeddings)
    store.vectors = VectorCatalog(store.database, store.embedder, setup=store.vectors._setup)
    view._store = store
    return view


def unit_vectors(store: Store, given: Any) -> Vectors:
    """A caller's rows of numbers, checked and scaled to length 1."""
    if store.embedder is None:
        raise EmbedderError(
            "With embeddings=False the store keeps no vectors. Open it with the model that made these: "
            "MemoryForge(embeddings=model)."
        )
    try:
        rows = matrix_of(given)
    except (TypeError, ValueError):
        rows = np.empty(0)
    if rows.ndim != 2:
        raise InvalidInputError("Each vector must be a list of numbers, and all must have one length.")
    if store.embedder.known_dimensions not in (None, rows.shape[1]):
        raise EmbedderError(
            f"These vectors have {rows.shape[1]} dimensions, but the store embeds with {store.embedder.name} "
            f"({store.embedder.known_dimensions}). Open it with the model that made them: "
            "MemoryForge(embeddings=model)."
        )
    return unit_rows(rows, lambda place: InvalidInputError(f"Vector {place} is zero or not finite."))
