"""Turning text into unit vectors, with the default model or a framework's embedder."""

import contextlib
import functools
import math
import os
import struct
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .errors import EmbedderError, InvalidInputError, with_batch_item
from .util import os_fork

if TYPE_CHECKING:
    from fastembed import TextEmbedding

Vectors = NDArray[np.float32]

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_DIMENSIONS = 384
_ONNX_EXPORT = "Xenova/all-MiniLM-L6-v2"
_MODEL_ATTRIBUTES = ("model_id", "model_name", "model")
_loading = os_fork.lock()


@dataclass(frozen=True)
class Embedder:
    """An embedder behind one interface. `name` is what a store remembers it by."""

    name: str
    _documents: Callable[[list[str]], Any]
    _query: Callable[[str], Any]
    known_dimensions: int | None = None
    never_waits: Callable[[], bool] = lambda: False  # Whether it is sure to need no network.

    def documents(self, texts: Sequence[str]) -> Vectors:
        return self._unit_rows(lambda: self._documents(list(texts)), len(texts))

    def query(self, text: str) -> Vectors:
        vector: Vectors = self._unit_rows(lambda: [self._query(text)], 1)[0]
        return vector

    def _unit_rows(self, embed: Callable[[], Any], expected: int) -> Vectors:
        try:
            given = embed()
            sizes = [] if isinstance(given, np.ndarray) else list(map(len, given))
            odd = next((position for position, size in enumerate(sizes) if size != sizes[0]), 0)
            rows = _matrix_of([] if odd else given)
        except EmbedderError:
            raise
        except Exception as error:
            raise EmbedderError(f"The embedder {self.name} failed: {error}") from error
        if odd:
            message = f"The embedder {self.name} gave {sizes[odd]} dimensions after {sizes[0]}."
            raise with_batch_item(odd, EmbedderError(message))
        if rows.ndim != 2 or len(rows) != expected:
            raise EmbedderError(f"The embedder {self.name} gave shape {rows.shape} for {expected} texts.")
        unusable = f"The embedder {self.name} gave a zero or non-finite vector."
        return _normalized(rows, lambda position: with_batch_item(position, EmbedderError(unusable)))


def _normalized(rows: NDArray[np.float64], refusal: Callable[[int], Exception]) -> Vectors:
    """The rows scaled to length 1. For a row that is zero or not finite, raises `refusal(its position)`."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    for position, length in enumerate(lengths.tolist()):
        if not 0 < length < math.inf:
            raise refusal(position)
    unit = np.empty(rows.shape, dtype=np.float32)
    np.divide(rows, lengths[:, None], out=unit, casting="same_kind")
    return unit


def unit_vectors(embedder: Embedder | None, given: Any) -> Vectors:
    """A caller's rows of numbers, checked and scaled to length 1."""
    if embedder is None:
        raise EmbedderError(
            "With embeddings=False the store keeps no vectors. Open it with the model that made these: "
            "MemoryForge(embeddings=model)."
        )
    try:
        rows = _matrix_of(given)
    except (TypeError, ValueError):
        rows = np.empty(0)
    if rows.ndim != 2:
        raise InvalidInputError("Each vector must be a list of numbers, and all must have one length.")
    if embedder.known_dimensions not in (None, rows.shape[1]):
        raise EmbedderError(
            f"These vectors have {rows.shape[1]} dimensions, but the store embeds with {embedder.name} "
            f"({embedder.known_dimensions}). Open it with the model that made them: "
            "MemoryForge(embeddings=model)."
        )
    return _normalized(rows, lambda position: InvalidInputError(f"Vector {position} is zero or not finite."))


def _matrix_of(rows: Any) -> NDArray[np.float64]:
    if type(rows) is list and rows and type(rows[0]) is list:
        # For lists, this is several times as quick as numpy.
        with contextlib.suppress(struct.error, TypeError):
            pack = struct.Struct(f"{len(rows[0])}d").pack
            return np.frombuffer(b"".join([pack(*row) for row in rows])).reshape(len(rows), len(rows[0]))
    return np.asarray(rows, dtype=np.float64)


def embedder_for(embeddings: Any) -> Embedder | None:
    """Wrap a LangChain or LlamaIndex embedder. None gives the default, loaded at first use; False, none."""
    if embeddings is False:
        return None
    if embeddings is None:
        return Embedder(
            DEFAULT_MODEL,
            _embed_locally,
            lambda text: _embed_locally([text])[0],
            DEFAULT_DIMENSIONS,
            _is_downloaded,
        )
    if hasattr(embeddings, "embed_documents"):
        return Embedder(_name_of(embeddings), embeddings.embed_documents, embeddings.embed_query)
    if hasattr(embeddings, "get_text_embedding_batch"):
        return Embedder(
            _name_of(embeddings), embeddings.get_text_embedding_batch, embeddings.get_query_embedding
        )
    raise InvalidInputError(
        f"embeddings must be a LangChain or LlamaIndex embedder, or False, not {type(embeddings).__name__}."
    )


def _name_of(embeddings: Any) -> str:
    # The model's name comes first, so that one model is the same embedder in either framework.
    for attribute in _MODEL_ATTRIBUTES:
        name = getattr(embeddings, attribute, None)
        if isinstance(name, str) and name not in ("", "unknown"):
            return name
    return type(embeddings).__name__


def _embed_locally(texts: list[str]) -> Vectors:
    with _loading:
        model = _default_model()
    # A batch is padded to its longest text, so texts of like length go together.
    order = np.argsort([len(text) for text in texts])
    vectors = np.empty((len(texts), DEFAULT_DIMENSIONS), dtype=np.float32)
    vectors[order] = list(model.embed([texts[i] for i in order], batch_size=16))
    return vectors


@functools.cache
def _default_model() -> "TextEmbedding":
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    if all(known["model"] != _ONNX_EXPORT for known in TextEmbedding.list_supported_models()):
        TextEmbedding.add_custom_model(
            model=_ONNX_EXPORT,
            pooling=PoolingType.MEAN,
            normalization=True,
            sources=ModelSource(hf=_ONNX_EXPORT),
            dim=DEFAULT_DIMENSIONS,
            model_file="onnx/model.onnx",
        )
    folder = _model_folder()
    try:
        return TextEmbedding(_ONNX_EXPORT, cache_dir=str(folder))
    except (OSError, ValueError) as error:
        raise EmbedderError(
            f"The default embedding model is not in {folder}, and could not be downloaded there from "
            f"huggingface.co: {error} Run once with a network, or copy that folder from a machine that has. "
            "FASTEMBED_CACHE_PATH names another folder. Or pass embeddings=: your own embedder, or False "
            "for keyword search."
        ) from None  # An error with a cause is logged without its message.


def _is_downloaded() -> bool:
    pattern = f"models--{_ONNX_EXPORT.replace('/', '--')}/snapshots/*/onnx/model.onnx"
    return bool(_default_model.cache_info().currsize) or any(_model_folder().glob(pattern))


def _model_folder() -> Path:
    """Where models are kept. fastembed would choose the temporary folder, which systems clear."""
    if chosen := os.environ.get("FASTEMBED_CACHE_PATH"):
        return Path(chosen).expanduser()
    from platformdirs import user_cache_path

    try:
        folder = user_cache_path("memoryforge", appauthor=False) / "models"
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):  # A container's user often has no home to write in.
        return Path(tempfile.gettempdir(), "fastembed_cache")
    return folder
