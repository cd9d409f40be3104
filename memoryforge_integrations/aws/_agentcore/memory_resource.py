"""Finding or creating the AgentCore memory, and telling whose records lie where in it."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from ...core.errors import InvalidInputError, StorageError
from ...core.util.digests import digest
from .._clients import client_for
from .errors import translated

NAME = "memoryforge"  # Of our strategy, and of the memory that --provision creates.
ROOT = "/memoryforge/"

_STRATEGY = {"semanticMemoryStrategy": {"name": NAME, "namespaceTemplates": [ROOT + "{actorId}/"]}}
_MEMORY_ID = re.compile(
    r"(?:arn:[\w:-]+:memory/)?(?P<id>(?P<name>[a-zA-Z][\w-]{0,99})-[a-zA-Z0-9]{10})", re.A
)
_ACTOR = re.compile(r"[\w-]+(:[\w-]+)*", re.A)
_LONGEST_SEGMENT = 200
_EVENT_DAYS = 30
_POLL_SECONDS = 5
_POLLS = 120


@dataclass(frozen=True)
class MemoryResource:
    id: str
    # None in a memory that we did not create. Ours is not added there: AWS allows one semantic strategy,
    # and it would extract from that memory's conversations into our records.
    strategy_id: str | None
    templates: tuple[str, ...]  # Where its other strategies put what AWS extracts.
    is_new: bool = False

    def paths(self, namespace: str | None) -> list[str]:
        """The subtrees that hold a namespace's records, or everyone's."""
        found = {ROOT if namespace is None else path_of(namespace)}
        for template in self.templates:
            if namespace is not None and "{actorId}" in template:
                if not _ACTOR.fullmatch(namespace):
                    continue
                template = template.replace("{actorId}", namespace)
            elif namespace not in (None, "default"):
                continue
            fixed, variable, _ = template.partition("{")
            found.add((fixed[: fixed.rfind("/") + 1] if variable else fixed) or "/")
        return sorted(path for path in found if not any(_is_below(path, other) for other in found))

    def owner(self, path: str) -> str:
        """The namespace of a record that AWS extracted: its actor, if its path names one."""
        if path.startswith(ROOT):
            return unquote(path.removeprefix(ROOT).partition("/")[0].replace("_", "%")) or "default"
        for template in self.templates:
            before, actor, _ = template.partition("{actorId}")
            pattern = "[^/]+".join(map(re.escape, re.split(r"\{\w+\}", before)))
            if actor and (found := re.match(f"{pattern}([^/]+)", path)):
                return found[1]
        return "default"


def path_of(namespace: str) -> str:
    segment = re.sub(r"[^a-zA-Z0-9-]+", lambda run: "_" + run[0].encode().hex("_"), namespace)
    return f"{ROOT}{segment if len(segment) <= _LONGEST_SEGMENT else '_-' + digest(namespace)}/"


def plain_id(memory_id: str) -> str:
    if not (found := _MEMORY_ID.fullmatch(memory_id.strip())):
        raise InvalidInputError(f"{memory_id!r} is not a memory's id or ARN, such as memoryforge-a1B2c3D4e5.")
    return found["id"]


def find(memory_id: str | None, region: str | None, *, provision: bool = False) -> MemoryResource:
    """The memory with this id, or else the one named `memoryforge`, once it is ready."""
    control = client_for("bedrock-agentcore-control", region)
    with translated():
        id = plain_id(memory_id) if memory_id else _named(control)
        is_new = id is None
        if id is None and not provision:
            raise InvalidInputError(
                f"This account and region have no AgentCore memory named {NAME}. Name another by its id, or "
                "create it with `memoryforge agentcore migrate --provision`."
            )
        if id is None:
            settings = {"name": NAME, "eventExpiryDuration": _EVENT_DAYS, "memoryStrategies": [_STRATEGY]}
            id = control.create_memory(**settings)["memory"]["id"]
        strategies = _when_ready(control, id)
    ours = strategies.pop(NAME, {})
    templates = {
        template.replace("{memoryStrategyId}", strategy["strategyId"])
        for strategy in strategies.values()
        for template in _templates(strategy)
    }
    return MemoryResource(id, ours.get("strategyId"), tuple(sorted(templates, key=len, reverse=True)), is_new)


def _named(control: Any) -> str | None:
    for page in control.get_paginator("list_memories").paginate():
        for memory in page["memories"]:
            if memory["id"].rpartition("-")[0] == NAME and memory.get("status") != "DELETING":
                return str(memory["id"])
    return None


def _when_ready(control: Any, id: str) -> dict[str, Any]:
    # boto3's waiter gives up sooner than creation can take, and ignores the strategies.
    for _ in range(_POLLS):
        memory = control.get_memory(memoryId=id)["memory"]
        strategies = {strategy["name"]: strategy for strategy in memory.get("strategies", ())}
        states = {memory["status"], strategies.get(NAME, {}).get("status", "ACTIVE")}
        if broken := states & {"FAILED", "DELETING"}:
            raise StorageError(
                f"The memory {id} is {broken.pop()}. {memory.get('failureReason', '')}".strip()
            )
        if states == {"ACTIVE"}:
            return strategies
        time.sleep(_POLL_SECONDS)
    raise StorageError(f"The memory {id} is still not active. Try again later.")


def _templates(settings: dict[str, Any]) -> Iterator[str]:
    yield from settings.get("namespaceTemplates") or settings.get("namespaces") or ()
    for nested in settings.values():  # An episodic strategy's reflections have their own.
        if isinstance(nested, dict):
            yield from _templates(nested)


def _is_below(path: str, other: str) -> bool:
    return path != other and path.startswith(other.rstrip("/") + "/")
