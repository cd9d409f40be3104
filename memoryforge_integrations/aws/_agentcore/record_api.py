"""The calls to AWS that list, read, create, update and delete one AgentCore memory's records."""

import functools
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from ...core.storage.admin.sync_ledger import PendingBatch
from ...core.util import clock
from .._clients import client_for
from . import record_format
from .errors import NotFoundError, RejectedError, translated
from .memory_resource import MemoryResource, path_of
from .record_format import Part

RETRY_SECONDS = (1, 2, 4, 8)  # A new record can refuse changes for about 10 seconds.

_UNSEEN_FOR = timedelta(seconds=sum(RETRY_SECONDS))
_PAGE = 100
_MAX_QUERY_BYTES = 10_000


@dataclass(frozen=True)
class Record:
    id: str
    text: str
    path: str
    created_at: datetime
    score: float = 0
    metadata: Mapping[str, Any] = field(default_factory=dict)

    @functools.cached_property
    def part(self) -> Part | None:
        return record_format.parse(self.text)


class Records:
    def __init__(self, resource: MemoryResource, region: str | None) -> None:
        self.resource = resource
        self._client = client_for("bedrock-agentcore", region)

    def under(self, path: str) -> Iterator[Record]:
        """What the list shows, which can be minutes behind."""
        return self._paged("list_memory_records", namespacePath=path)

    def nearest(self, path: str, query: str) -> Iterator[Record]:
        criteria = {"searchQuery": query.encode()[:_MAX_QUERY_BYTES].decode(errors="ignore"), "topK": _PAGE}
        return self._paged("retrieve_memory_records", namespacePath=path, searchCriteria=criteria)

    def get(self, id: str, created_at: datetime | None = None) -> Record | None:
        """The record as it is now. One that was created moments ago is waited for."""
        for delay in (*RETRY_SECONDS, 0):
            try:
                return _record(self._call("get_memory_record", memoryRecordId=id)["memoryRecord"])
            except NotFoundError:
                if created_at is None or clock.now() > created_at + _UNSEEN_FOR:
                    break
                time.sleep(delay)
        return None

    def create(self, namespace: str, batch: PendingBatch) -> tuple[dict[int, str], dict[int, str]]:
        """The new records' ids and the reasons for failures, by position. It makes exactly one request."""
        records = [
            {"requestIdentifier": str(position), **self._fields(namespace, text, batch.sent_at)}
            for position, text in enumerate(batch.texts)
        ]
        reply = self._call("batch_create_memory_records", records=records, clientToken=batch.token)
        done, reasons = _results(reply, "requestIdentifier", [each["requestIdentifier"] for each in records])
        return {int(position): id for position, id in done.items()}, {
            int(n): why for n, why in reasons.items()
        }

    def update(self, namespace: str, texts: Mapping[str, str]) -> dict[str, str]:
        """Returns the reasons for failures, by record."""
        now = clock.now()
        records = [{"memoryRecordId": id, **self._fields(namespace, text, now)} for id, text in texts.items()]
        return self._change("batch_update_memory_records", records)

    def delete(self, ids: Sequence[str]) -> dict[str, str]:
        return self._change("batch_delete_memory_records", [{"memoryRecordId": id} for id in ids])

    def _change(self, operation: str, records: list[dict[str, Any]]) -> dict[str, str]:
        ids = [record["memoryRecordId"] for record in records]
        try:
            return _results(self._call(operation, records=records), "memoryRecordId", ids)[1] if ids else {}
        except (NotFoundError, RejectedError) as error:
            if len(records) == 1:
                return {ids[0]: str(error)}
        half = len(records) // 2  # One bad record must not sink the others.
        return self._change(operation, records[:half]) | self._change(operation, records[half:])

    def _fields(self, namespace: str, text: str, timestamp: datetime) -> dict[str, Any]:
        strategy = {"memoryStrategyId": self.resource.strategy_id} if self.resource.strategy_id else {}
        return {
            "content": {"text": text},
            "namespaces": [path_of(namespace)],
            "timestamp": timestamp,
        } | strategy

    def _paged(self, operation: str, **arguments: Any) -> Iterator[Record]:
        while True:
            page = self._call(operation, maxResults=_PAGE, **arguments)
            yield from map(_record, page["memoryRecordSummaries"])
            if not page.get("nextToken"):
                return
            arguments["nextToken"] = page["nextToken"]

    def _call(self, operation: str, **arguments: Any) -> Any:
        with translated():
            return getattr(self._client, operation)(memoryId=self.resource.id, **arguments)


def _record(found: Mapping[str, Any]) -> Record:
    text, path = found["content"].get("text", ""), next(iter(found["namespaces"]), "")
    return Record(
        found["memoryRecordId"],
        text,
        path,
        found["createdAt"],
        found.get("score", 0),
        found.get("metadata", {}),
    )


def _results(reply: Any, key: str, sent: Sequence[str]) -> tuple[dict[str, str], dict[str, str]]:
    results = {each.get(key): each for each in (*reply["successfulRecords"], *reply["failedRecords"])}
    done = {name: each["memoryRecordId"] for name, each in results.items() if each["status"] == "SUCCEEDED"}
    unanswered = {"errorMessage": "AWS gave no result for it."}
    reasons = {
        name: results.get(name, unanswered).get("errorMessage") or f"Error {results[name].get('errorCode')}"
        for name in sent
        if name not in done
    }
    return {name: done[name] for name in sent if name in done}, reasons
