"""Guarding the subagents of deepagents, which do not inherit their parent's middleware."""

from collections.abc import Iterable, Mapping
from typing import Any

from langchain.agents.middleware import AgentMiddleware


def with_middleware(
    ours: AgentMiddleware[Any, Any, Any], subagents: Iterable[Mapping[str, Any]]
) -> list[Any]:
    from deepagents.middleware.subagents import GENERAL_PURPOSE_SUBAGENT

    specs = [dict(spec) for spec in subagents]
    if all(spec["name"] != GENERAL_PURPOSE_SUBAGENT["name"] for spec in specs):
        specs.insert(0, dict(GENERAL_PURPOSE_SUBAGENT))
    for spec in specs:
        theirs = list(spec.get("middleware", ()))
        is_built_elsewhere = "runnable" in spec or "graph_id" in spec
        if not is_built_elsewhere and not any(isinstance(each, type(ours)) for each in theirs):
            spec["middleware"] = [*theirs, ours]
    return specs
