"""AgentCore Memory: its documented limits, and the lags and losses that users have reported."""

import json
import re
import threading
import uuid
from dataclasses import dataclass

from memoryforge_integrations.core.util import clock
from tests.support.fake_aws.server import AwsError, require, route

_NAMESPACE = re.compile(r"[a-zA-Z0-9/*][a-zA-Z0-9\-_/*]*(?::[a-zA-Z0-9\-_/*]+)*")
_TEMPLATE = re.compile(r"([a-zA-Z0-9\-_/]|\{(actorId|sessionId|memoryStrategyId)\})+")
_TYPES = {"semanticMemoryStrategy": "SEMANTIC", "userPreferenceMemoryStrategy": "USER_PREFERENCE"}


def _now():
    return clock.now().timestamp()


@dataclass
class Record:
    id: str
    memory: str
    namespace: str
    strategy: str | None
    created: float
    history: list  # When each text was written. None is a deletion.

    @property
    def text(self):
        return self.history[-1][1]

    def text_at(self, instant):
        return next((text for at, text in reversed(self.history) if at <= instant), None)

    def shown(self, text):
        # Under a strategy, metadata outside its schema vanishes. This fake keeps none at all.
        fields = {"memoryRecordId": self.id, "content": {"text": text}, "namespaces": [self.namespace]}
        return fields | {"memoryStrategyId": self.strategy or "", "createdAt": self.created}


class AgentCore:
    def __init__(self):
        self.memories, self.records = {}, {}
        self.list_lag, self.get_lag, self.change_lag, self.token_life, self.setup_time = 60, 1, 10, 3600, 100
        self.refuses = lambda operation, text: False  # Whether one record of a batch fails.
        self.rejects = lambda text: False  # Whether one record fails its whole batch.
        self._tokens = {}
        self._lock = threading.Lock()

    def live(self, memory=None):
        found = [each for each in list(self.records.values()) if each.text is not None]
        return [each for each in found if memory in (None, each.memory)]

    def holding(self, id):
        return [each for each in self.live() if each.text[0] == "{" and json.loads(each.text)["id"] == id]

    def overwrite(self, record, text):
        record.history.append((_now(), text))

    def add_memory(self, name, strategies=()):
        id = f"{name}-{uuid.uuid4().hex[:10]}"
        self.memories[id] = {"id": id, "name": name, "strategies": _strategies(strategies), "ready": 0}
        return id

    def add_record(self, memory, namespace, text, strategy=None):
        record = Record(f"mem-{uuid.uuid4()}", memory, namespace, strategy, _now(), [(_now(), text)])
        self.records[record.id] = record
        return record

    @route("CreateMemory", "POST", r"/memories/create")
    def create_memory(self, body):
        require(re.fullmatch(r"[a-zA-Z][a-zA-Z0-9_]{0,47}", body["name"]), "name")
        require(7 <= body["eventExpiryDuration"] <= 365, "eventExpiryDuration")
        if any(memory["name"] == body["name"] for memory in self.memories.values()):
            raise AwsError(409, "ConflictException")
        id = self.add_memory(body["name"], body.get("memoryStrategies", ()))
        self.memories[id]["ready"] = _now() + self.setup_time
        return self.get_memory({}, id)

    @route("GetMemory", "GET", r"/memories/([^/]+)/details")
    def get_memory(self, body, id):
        memory = self._memory(id, active=False)
        # The memory is active before its strategies are.
        own, theirs = ("ACTIVE" if _now() >= memory["ready"] - early else "CREATING" for early in (20, 0))
        strategies = [strategy | {"status": theirs} for strategy in memory["strategies"]]
        return {"memory": {"id": id, "name": memory["name"], "status": own, "strategies": strategies}}

    @route("ListMemories", "POST", r"/memories/")
    def list_memories(self, body):
        return _page(body, "memories", [{"id": id, "status": "ACTIVE"} for id in self.memories])

    @route("BatchCreateMemoryRecords", "POST", r"/memories/([^/]+)/memoryRecords/batchCreate")
    def create(self, body, memory):
        records = self._batch(body, memory)
        strategies = {strategy["strategyId"] for strategy in self.memories[memory]["strategies"]}
        for each in records:
            require(re.fullmatch(r"[a-zA-Z0-9_-]{1,80}", each["requestIdentifier"]), "requestIdentifier")
            require(each.get("memoryStrategyId") in {None, *strategies}, "memoryStrategyId")

        def one(each):
            result = {"requestIdentifier": each["requestIdentifier"]}
            if self.refuses("create", text := each["content"]["text"]):
                return result | _failed(f"mem-{uuid.uuid4()}", 500)
            record = self.add_record(memory, each["namespaces"][0], text, each.get("memoryStrategyId"))
            return result | {"memoryRecordId": record.id, "status": "SUCCEEDED"}

        with self._lock:
            at, first, reply = self._tokens.get(body["clientToken"], (0, None, None))
            if _now() < at + self.token_life:
                require(first == records, "The token was used for another request.")
                return reply
            reply = _results(map(one, records))
            self._tokens[body["clientToken"]] = _now(), records, reply
            return reply

    @route("BatchUpdateMemoryRecords", "POST", r"/memories/([^/]+)/memoryRecords/batchUpdate")
    def update(self, body, memory):
        return _results(self._change("update", e, e["content"]["text"]) for e in self._batch(body, memory))

    @route("BatchDeleteMemoryRecords", "POST", r"/memories/([^/]+)/memoryRecords/batchDelete")
    def delete(self, body, memory):
        return _results(self._change("delete", each, None) for each in self._batch(body, memory))

    @route("GetMemoryRecord", "GET", r"/memories/([^/]+)/memoryRecord/([^/]+)")
    def get(self, body, memory, id):
        self._memory(memory)
        record = self.records.get(id)
        if not record or record.memory != memory or not record.text or _now() < record.created + self.get_lag:
            raise AwsError(404, "ResourceNotFoundException")
        return {"memoryRecord": record.shown(record.text)}

    @route("ListMemoryRecords", "POST", r"/memories/([^/]+)/memoryRecords")
    def list_records(self, body, memory):
        return _page(body, "memoryRecordSummaries", self._indexed(body, memory))

    @route("RetrieveMemoryRecords", "POST", r"/memories/([^/]+)/retrieve")
    def retrieve(self, body, memory):
        query, top = body["searchCriteria"]["searchQuery"], body["searchCriteria"].get("topK", 10)
        require(1 <= len(query) <= 10_000 and 1 <= top <= 100, "searchCriteria")
        words = set(re.findall(r"\w+", query.lower()))
        found = [
            each
            | {"score": len(words & set(re.findall(r"\w+", each["content"]["text"].lower()))) / len(words)}
            for each in self._indexed(body, memory)
        ]
        return _page(body, "memoryRecordSummaries", sorted(found, key=lambda each: -each["score"])[:top])

    def _indexed(self, body, memory):
        self._memory(memory)
        exact, path = body.get("namespace"), body.get("namespacePath")
        require(_NAMESPACE.fullmatch(exact or path or ""), "namespace")
        then = _now() - self.list_lag
        return [
            each.shown(text)
            for each in list(self.records.values())
            if each.memory == memory
            and (each.namespace == exact if exact else each.namespace.startswith(path))
            and (text := each.text_at(then))
        ]

    def _change(self, operation, each, text):
        record = self.records.get(id := each["memoryRecordId"])
        if not record or not record.text or _now() < record.created + self.change_lag:
            return _failed(id, 404)
        if self.refuses(operation, text or record.text):
            return _failed(id, 500)
        self.overwrite(record, text)
        return {"memoryRecordId": id, "status": "SUCCEEDED"}

    def _batch(self, body, memory):
        self._memory(memory)
        require(len(body["records"]) <= 100, "At most 100 records.")
        for each in body["records"]:
            if "content" in each:
                require(1 <= len(each["content"]["text"].encode()) <= 16_000, "content.text")
                require("timestamp" in each and not self.rejects(each["content"]["text"]), "record")
            require(len(namespaces := each.get("namespaces", ())) <= 1, "At most one namespace.")
            require(all(_NAMESPACE.fullmatch(n) and len(n) <= 1024 for n in namespaces), "namespaces")
            require("metadata" not in each or 1 <= len(each["metadata"]) <= 20, "metadata")
        return body["records"]

    def _memory(self, id, *, active=True):
        if id not in self.memories:
            raise AwsError(404, "ResourceNotFoundException", f"Memory {id} not found")
        require(not active or _now() >= self.memories[id]["ready"], "The memory is not active.")
        return self.memories[id]


def _strategies(requested):
    made = []
    for ((kind, given),) in (strategy.items() for strategy in requested):
        require(
            all(each["type"] != _TYPES[kind] for each in made), "Only one strategy of each type is allowed."
        )
        require(len(given["namespaceTemplates"]) == 1, "Exactly one namespace template.")
        require(_TEMPLATE.fullmatch(given["namespaceTemplates"][0]), "namespaceTemplates")
        made.append(given | {"strategyId": f"{given['name']}-{uuid.uuid4().hex[:10]}", "type": _TYPES[kind]})
    return made


def _failed(id, code):
    return {"memoryRecordId": id, "status": "FAILED", "errorCode": code, "errorMessage": f"Error {code}"}


def _results(results):
    results = list(results)[::-1]  # No order is promised.
    return {
        "successfulRecords": [each for each in results if each["status"] == "SUCCEEDED"],
        "failedRecords": [each for each in results if each["status"] == "FAILED"],
    }


def _page(body, name, items):
    size, start = body.get("maxResults", 20), int(body.get("nextToken", 0))
    require(1 <= size <= 100, "maxResults")
    more = {"nextToken": str(start + size)} if start + size < len(items) else {}
    return {name: items[start : start + size]} | more
