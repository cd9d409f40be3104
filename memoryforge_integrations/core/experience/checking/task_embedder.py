"""Embedding tasks for advice, without ever making the agent wait long for the embedder."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from ...embeddings import Embedder, Vectors
from ...errors import EmbedderError, for_log
from ...storage.rows import task_vectors
from ...util.digests import digest
from ...util.lru import LRU
from ..access import Access, Overdue
from .likeness import Texts, TextSubset

logger = logging.getLogger("memoryforge")
T = TypeVar("T")
SaveVectors = Callable[[str, Mapping[str, Vectors]], None]
_CACHED_TASKS = 1024
_SLOW_FAILURE_SECONDS = 0.25
_BACKOFF_SECONDS = 60
_SHORTEST_WAIT = 1e-6


class TaskEmbedder:
    """Embeds for advice, which can do without. An embedder that is slow or down gets one warning."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._asked: LRU[Vectors] = LRU(_CACHED_TASKS)
        self._overdue = Overdue()
        self._has_warned = False
        self._backoff_until = 0.0  # Set after a slow failure. Nobody waits for it again until it has worked.

    def cosines(
        self, access: Access, save: SaveVectors, texts: Texts, among: TextSubset, task: str
    ) -> Vectors | None:
        """By row. None if the embedder is not to be had."""

        def embed_task() -> Vectors:
            # A task is compared with tasks, so it is embedded as they are, not as a query.
            return self._asked.obtain(task, lambda: self._embedder.documents([task])[0])

        if (query := self._asked.get(task)) is None and (query := self._attempt(access, embed_task)) is None:
            return None
        name = f"{self._embedder.name}/{len(query)}"
        if missing := {digest(text): text for text in texts.without_vectors(among.rows, name, len(query))}:
            stored = access.read(lambda reader: task_vectors.fetch(reader, name, list(missing)))
            texts.set_vectors(name, {missing.pop(key): vector for key, vector in stored.items()})

        def embed_texts() -> bool:
            new = self._vectors_of(list(missing.values()))
            texts.set_vectors(name, new)
            save(name, {key: new[text] for key, text in missing.items()})
            return True

        if missing and not self._attempt(access, embed_texts):
            return None
        return texts.cosines(name, query, len(among.masses))

    def _vectors_of(self, texts: Sequence[str]) -> dict[str, Vectors]:
        known = {text: vector for text in texts if (vector := self._asked.get(text)) is not None}
        if unseen := [text for text in texts if text not in known]:
            known |= zip(unseen, self._embedder.documents(unseen), strict=True)
        return known

    def _attempt(self, access: Access, embed: Callable[[], T]) -> T | None:
        def job() -> T | None:
            started = time.monotonic()
            try:
                result = embed()
            except EmbedderError as error:
                if (now := time.monotonic()) - started > _SLOW_FAILURE_SECONDS:
                    self._backoff_until = now + _BACKOFF_SECONDS
                if not self._has_warned:
                    self._has_warned = True
                    logger.warning("Choosing lessons by shared words alone. %s", for_log(error))
                return None
            self._has_warned, self._backoff_until = False, 0
            return result

        if self._backoff_until:
            if time.monotonic() > self._backoff_until:
                self._overdue.result_of(job, _SHORTEST_WAIT)
            return None
        if access.max_wait is None or self._embedder.never_waits():
            return job()
        if finished := self._overdue.result_of(job, access.max_wait):
            return finished.result()
        logger.info("Choosing lessons by shared words alone, until the embedder answers.")
        return None
