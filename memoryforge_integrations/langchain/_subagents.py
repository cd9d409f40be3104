"""Guarding the subagents of deepagents, which do not inherit their parent's middleware."""

from collections.abc import Iterable, Mapping
from typing import Any

from langchain.agents.middleware import AgentMiddleware


def with_middleware(
    ours: AgentMiddleware[Any, Any, Any], subagents: Iterable[Mapping[str, Any]]
) -> list[Any]:
    from deepagents.middleware.subagents import GENERAL_PURPOSE_SUBAGENT

    def guarded(spec: Mapping[str, Any]) -> Mapping[str, Any]:
        if "runnable" in spec or "graph_id" in spec:  # It is built elsewhere.
            return spec
        theirs = list(spec.get("middleware", ()))
        has_one = any(isinstance(each, type(ours)) for each in theirs)
        # deepagents gives a listed subagent none of its parent's skills, so a spec may add only those.
        defaults: Mapping[str, Any] = GENERAL_PURPOSE_SUBAGENT if spec["name"] == general else {}
        return {**defaults, **spec, "middleware": theirs if has_one else [*theirs, ours]}

    specs, general = list(subagents), GENERAL_PURPOSE_SUBAGENT["name"]
    if all(spec["name"] != general for spec in specs):
        specs.insert(0, {"name": general})
    return list(map(guarded, specs))
