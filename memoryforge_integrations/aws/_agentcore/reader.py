"""`AgentCoreMemory`: reading and rating migrated memories where they now are."""

import threading
import time
from collections.abc import Iterable, Mapping
from typing import Any, get_args

from ...core.errors import InvalidInputError, StorageError
from ...core.experience.model.codec import decode_lesson
from ...core.experience.model.results import Lesson
from ...core.experience.rules.view import view_of
from ...core.forge import selection_of
from ...core.records import LESSON_KIND, USER_KINDS, Match, Memory
from ...core.util.async_twins import in_thread
from ...core.validation import (
    checked_choice,
    checked_id,
    checked_k,
    checked_limit,
    checked_namespace,
    checked_text,
)
from . import memory_resource, ratings
from .from_records import AssembledMemory, assemble, id_of, namespace_of
from .ratings import Rating
from .record_api import RETRY_SECONDS, Record, Records


class AgentCoreMemory:
    """One namespace of an AgentCore memory, as the same objects that `MemoryForge` returns.

    It also reads what AWS extracted for the actor of that name, as semantic memories.

    Args:
        memory_id: The memory's id or ARN. By default the memory named `memoryforge`.
        namespace: Whose memories to read.
        region: By default `$AWS_REGION`, else that of the AWS profile.
    """

    def __init__(
        self, memory_id: str | None = None, *, namespace: str = "default", region: str | None = None
    ) -> None:
        self.namespace = checked_namespace(namespace)
        self._resource = memory_resource.find(memory_id, region)
        self._records = Records(self._resource, region)
        self._record_ids: dict[str, list[str]] = {}
        self._rating = threading.Lock()

    def get(self, id: str) -> Memory | None:
        found = self._fetch(checked_id(id))
        return found.rated.memory if found else None

    def recall(
        self, query: str, *, k: int = 5, kind: str | None = None, filter: Mapping[str, Any] | None = None
    ) -> list[Match]:
        """The best of AgentCore's 100 nearest records, weighed by their confidence."""
        query, k, selection = checked_text(query, "query"), checked_k(k), selection_of(kind, filter)
        paths = self._resource.paths(self.namespace)
        records = self._own(record for path in paths for record in self._records.nearest(path, query))
        nearness = {id_of(record): record.score for record in sorted(records, key=lambda each: each.score)}
        assembly = assemble(self._resource, records)
        matches = []
        for found in (*assembly.found.values(), *map(self._fetch, assembly.unreadable)):
            if found and selection.admits(memory := found.rated.memory):
                distance = 1 - min(max(nearness[memory.id], 0), 1)
                matches.append(Match(memory, 1 - distance ** (0.5 + memory.confidence)))
        return sorted(matches, key=lambda match: (-match.score, match.memory.id))[:k]

    def recent(self, *, kind: str | None = None, limit: int = 20) -> list[Memory]:
        """The newest memories by `created_at`, newest first."""
        selection, limit = selection_of(kind), checked_limit(limit, "limit")
        memories = (found.rated.memory for found in self._everything())
        newest = sorted(memories, key=lambda memory: (memory.created_at, memory.id), reverse=True)
        return [memory for memory in newest if selection.admits(memory)][:limit]

    def lessons(self) -> list[Lesson]:
        """Every lesson: the active ones first, then by how often they happened."""
        entries = (found.entry for found in self._everything() if found.entry.memory.kind == LESSON_KIND)
        lessons = [view_of(decode_lesson(entry)) for entry in entries]
        return sorted(lessons, key=lambda lesson: (not lesson.active, -lesson.failures, lesson.id))

    def reinforce(self, id: str, success: bool) -> float:
        """Report that acting on a memory worked or failed, and return its new confidence."""
        if success not in (True, False):
            raise InvalidInputError(f"success must be True or False, not {success!r}.")
        return self._count(id, "succeeded" if success else "failed", USER_KINDS).confidence

    def rate(self, id: str, rating: Rating) -> Memory:
        """Add one to a memory's `useful_count`, `times_misled`, `times_overlooked` or `times_ignored`.

        `useful` and `overlooked` also raise its confidence, and `misled` lowers it; a lesson's stays.
        """
        return self._count(id, checked_choice(rating, get_args(Rating), "rating"), (*USER_KINDS, LESSON_KIND))

    aget = in_thread(get)
    arecall = in_thread(recall)
    arecent = in_thread(recent)
    alessons = in_thread(lessons)
    areinforce = in_thread(reinforce)
    arate = in_thread(rate)

    def _count(self, id: str, name: str, kinds: tuple[str, ...]) -> Memory:
        with self._rating:  # AgentCore has no conditional write, so only this object's threads can queue.
            if (found := self._fetch(checked_id(id))) is None:
                raise InvalidInputError(f"There is no memory {id!r} to rate.")
            if not found.parts:
                raise InvalidInputError(f"AWS extracted {id!r} and owns its text. Pull it to rate it.")
            if found.entry.memory.kind not in kinds:
                raise InvalidInputError(
                    f"{id!r} is of kind {found.entry.memory.kind}, which this cannot rate."
                )
            before = ratings.greatest(found.totals, ratings.included(found.entry))
            totals = {**before, name: before.get(name, 0) + 1}
            texts = {found.records[0].id: found.parts[0].text(found.entry, totals)}
            for delay in (0, *RETRY_SECONDS):
                time.sleep(delay)
                if not (failures := self._records.update(self.namespace, texts)):
                    return ratings.applied(found.entry, totals).memory
        raise StorageError(f"AgentCore did not store the rating: {failures.popitem()[1]}")

    def _fetch(self, id: str) -> AssembledMemory | None:
        def current() -> AssembledMemory | None:
            records = filter(None, map(self._records.get, self._record_ids.get(id, ())))
            return assemble(self._resource, self._own(records)).found.get(id)

        if found := current():
            return found
        self._listed()
        return current()

    def _everything(self) -> Iterable[AssembledMemory]:
        return assemble(self._resource, self._listed()).found.values()

    def _listed(self) -> list[Record]:
        paths = self._resource.paths(self.namespace)
        records = self._own(record for path in paths for record in self._records.under(path))
        record_ids: dict[str, list[str]] = {}
        for record in records:
            record_ids.setdefault(id_of(record), []).append(record.id)
        self._record_ids = record_ids
        return records

    def _own(self, records: Iterable[Record]) -> list[Record]:
        return [record for record in records if namespace_of(self._resource, record) == self.namespace]
