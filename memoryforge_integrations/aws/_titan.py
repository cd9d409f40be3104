"""Amazon Titan Text Embeddings v2, through langchain-aws."""

import os
import threading
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from botocore.exceptions import ClientError
from langchain_aws import BedrockEmbeddings
from langchain_core.embeddings import Embeddings

from ..core.embeddings import Vectors
from ..core.errors import InvalidInputError
from ._clients import client_for

TITAN_V2 = "amazon.titan-embed-text-v2:0"

_DIMENSIONS = (1024, 512, 256)
_MAX_CHARACTERS = 50_000
_BYTES_THAT_ALWAYS_FIT = 8000  # The limit is 8,192 tokens, and a token is at least a byte.
_TIMEOUT = 15  # So that an agent still has time to go on without the embedder.
_KEPT_VECTORS = 1024
_BLANK = "(empty)"


class TitanEmbeddings(Embeddings):
    """Titan Text Embeddings v2, for `MemoryForge(embeddings=...)` or anywhere in LangChain.

    A text that is too long for the model is embedded in pieces, which are averaged. If a batch
    fails, the vectors that were finished are kept, and a second try pays only for the rest.

    Args:
        model_id: By default `$EMBEDDING_MODEL_ID`, else `amazon.titan-embed-text-v2:0`.
        dimensions: 1024, 512 or 256.
        region: By default `$AWS_REGION`, else that of the AWS profile.
        max_parallel: How many calls may be under way at once, over all threads.
        client: A `bedrock-runtime` client, to use its credentials and retries instead.
    """

    def __init__(
        self,
        model_id: str | None = None,
        *,
        dimensions: int = 1024,
        region: str | None = None,
        max_parallel: int = 8,
        client: Any = None,
    ) -> None:
        self.model_id = model_id or os.environ.get("EMBEDDING_MODEL_ID", "").strip() or TITAN_V2
        if "titan-embed-text-v2" not in self.model_id and not self.model_id.startswith("arn:"):
            raise InvalidInputError(
                f"{self.model_id!r} is not Titan Text Embeddings v2 ({TITAN_V2}). For another model, "
                "pass langchain_aws.BedrockEmbeddings as embeddings=."
            )
        if dimensions not in _DIMENSIONS:
            raise InvalidInputError(f"dimensions must be 1024, 512 or 256, not {dimensions!r}.")
        if max_parallel < 1:
            raise InvalidInputError(f"max_parallel must be 1 or more, not {max_parallel!r}.")
        self._model = BedrockEmbeddings(
            client=client
            or client_for("bedrock-runtime", region, connections=max_parallel, timeout=_TIMEOUT),
            model_id=self.model_id,
            provider="amazon",
            dimensions=dimensions,
        )
        self._max_parallel = max_parallel
        self._slots = threading.Semaphore(max_parallel)
        self._lock = threading.Lock()
        self._finished: dict[str, Vectors] = {}
        self._delivered: dict[str, None] = {}

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        distinct = list(dict.fromkeys(texts))
        with ThreadPoolExecutor(self._max_parallel) as pool:
            futures = [pool.submit(self._vector, text) for text in distinct]
            try:
                wait(futures, return_when=FIRST_EXCEPTION)
            finally:
                pool.shutdown(cancel_futures=True)
        # Futures start in order, so the one that failed comes before any that was cancelled.
        vectors = {text: future.result() for text, future in zip(distinct, futures, strict=True)}
        self._release(distinct)
        return [vectors[text].tolist() for text in texts]

    def embed_query(self, text: str) -> list[float]:
        vector: list[float] = self._vector(text).tolist()
        self._release([text])
        return vector

    def _vector(self, text: str) -> Vectors:
        if (known := self._finished.get(text)) is not None:
            return known
        vector = self._whole_or_halves(text if text.strip() else _BLANK)
        with self._lock:
            self._finished[text] = vector
        return vector

    def _whole_or_halves(self, text: str) -> Vectors:
        if len(text) <= _MAX_CHARACTERS:
            try:
                with self._slots:
                    return np.asarray(self._model.embed_query(text), dtype=np.float32)
            except ClientError as error:
                # Only the model can count its tokens.
                refused = error.response["Error"]["Code"] == "ValidationException"
                if not refused or len(text.encode()) <= _BYTES_THAT_ALWAYS_FIT:
                    raise
        middle = len(text) // 2
        cut = max(text.rfind(" ", middle - 100, middle), 0) or middle
        halves = [half for half in (text[:cut], text[cut:]) if half.strip()]
        total = np.sum([self._vector(half) for half in halves], axis=0)
        self._release(halves)
        unit: Vectors = total / np.linalg.norm(total)
        return unit

    def _release(self, delivered: list[str]) -> None:
        """Keep the newest few, for a write that fails after them, and all that nobody has received."""
        with self._lock:
            for text in delivered:
                self._delivered[text] = None
            while len(self._delivered) > _KEPT_VECTORS:
                oldest = next(iter(self._delivered))
                del self._delivered[oldest]
                self._finished.pop(oldest, None)
