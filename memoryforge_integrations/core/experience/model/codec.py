"""How events and lessons are stored: every key, spelled out.

The keys on the left of these tables are in users' databases and exports, so they never change. The
attributes on the right may be renamed freely. `tests/promises` holds both against saved stores.
"""

import sys
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, cast

from ...errors import SchemaError
from ...records import LESSON_KIND, Memory
from ...storage.rows.events import Event
from ...storage.rows.memories import Entry
from ..calls.fix import Fix, Prerequisite
from .case import Case, KeptRule
from .events import (
    FEEDBACK,
    GROUPS,
    OUTCOMES,
    RECEIPTS,
    AnyEvent,
    CallEvent,
    GroupEvent,
    GuardEvent,
    PrunedEvent,
    RunEvent,
    Status,
    TallyEvent,
)
from .lesson import StoredLesson

STATUSES = {
    "worked": Status.WORKED,
    "failed": Status.FAILED,
    "retired": Status.RETIRED,
    "doubtful": Status.DOUBTFUL,
    "advised": Status.ADVISED,
    "held": Status.HELD,
    "observed": Status.OBSERVED,
    "probe": Status.PROBE,
    "run_succeeded": Status.RUN_SUCCEEDED,
    "run_failed": Status.RUN_FAILED,
    "guarded": Status.GUARDED,
    "held_out": Status.HELD_OUT,
    "pruned": Status.PRUNED,
    "tally": Status.TALLY,
}
# The details of each kind of event. A key whose value is empty is left out, except an empty error.
EVENT_KEYS: dict[type[AnyEvent], dict[str, str]] = {
    CallEvent: {
        "call": "call",
        "args": "args",
        "task": "task",
        "task_key": "task_key",
        "user": "user",
        "error": "error",
        "output": "output",
        "bad_news": "bad_news",
        "keyed": "has_call_id",
        "logged": "from_a_log",
        "untried_terms": "untried_terms",
        "untried_values": "untried_values",
        "situations": "situations",
        "fix": "fix",
        "step": "step",
        "instead": "instead",
        "fixed_by": "fixed_by",
        "fixed_call": "fixed_call",
        "cleared_in_run": "cleared_in_run",
        "confirmed": "confirmed",
    },
    GuardEvent: {
        "call": "call",
        "args": "args",
        "user": "user",
        "case_id": "case_id",
        "passed": "passed",
        "proposal": "reply",
        "rule": "rule",
        "then": "then",
    },
    RunEvent: {"user": "user", "task": "task", "comment": "comment", "reflected": "reflected"},
    GroupEvent: {"user": "user", "holdout": "holdout", "totals": "totals"},
    TallyEvent: {"counts": "counts"},
    PrunedEvent: {"counted_by": "counted_in", "was": "former_status"},
}
LESSON_KEYS = {
    "tool": "tool",
    "failures": "failures",
    "retirements": "retirements",
    "cases": "cases",
    "tasks": "tasks",
    "wording": "wording",
}
CASE_KEYS = {
    "call": "call",
    "args": "args",
    "error": "error",
    "task": "task",
    "at": "at",
    "fix": "fix",
    "step": "step",
    "instead": "instead",
    "outcome_id": "outcome_id",
    "fixed_by": "fixed_by",
    "retired": "retired",
    "taught": "taught",
    "reflection": "reflection",
    "user": "user",
    "tags": "tags",
    "confirmed": "confirmed",
    "comment": "comment",
    "file": "file",
    "advice_only": "advice_only",
    "given": "given",
    "untrusted": "untrusted",
    "kept": "kept",
}
KEPT_RULE_KEYS = {
    "text": "text",
    "composed": "composed",
    "arguments": "arguments",
    "many": "does_many_things",
}
_KINDS: dict[Status, type[AnyEvent]] = {
    **dict.fromkeys(OUTCOMES, CallEvent),
    **dict.fromkeys(RECEIPTS, GuardEvent),
    **dict.fromkeys(FEEDBACK, RunEvent),
    **dict.fromkeys(GROUPS, GroupEvent),
    Status.PRUNED: PrunedEvent,
    Status.TALLY: TallyEvent,
}


def encode_event(event: AnyEvent) -> Event:
    details = _stored(event, EVENT_KEYS[type(event)])
    if isinstance(event, CallEvent):
        details |= _encode_remedies(event) | {"situations": list(event.situations)}
    return Event(
        id=event.id,
        status=event.status.value,
        tool=event.tool,
        run=event.run,
        lesson_id=event.lesson_id,
        position=event.position,
        details={key: value for key, value in details.items() if value or (key, value) == ("error", "")},
        risk=event.risk,
        created_at=event.created_at,
    )


def decode_event(row: Event) -> AnyEvent:
    if (status := STATUSES.get(row.status)) is None:
        raise _unknown("status", row.status)
    kind = _KINDS[status]
    details = row.details
    if kind is CallEvent:
        details = details | _decode_remedies(details) | _shared_texts(details)
    return kind(
        id=row.id,
        status=status,
        tool=sys.intern(row.tool),
        run=row.run,
        lesson_id=row.lesson_id and sys.intern(row.lesson_id),
        position=row.position,
        risk=row.risk,
        created_at=row.created_at,
        **_attributes(details, EVENT_KEYS[kind]),
    )


def _shared_texts(details: dict[str, Any]) -> dict[str, Any]:
    """Thousands of a tool's calls are kept in memory, and most have the same names and situations."""
    args = {sys.intern(name): value for name, value in details.get("args", {}).items()}
    return {"args": args, "situations": tuple(map(sys.intern, details.get("situations", ())))}


def call_events(rows: Iterable[Event]) -> list[CallEvent]:
    """Those of the rows that are tool calls."""
    return [cast(CallEvent, decode_event(row)) for row in rows if row.status in OUTCOMES]


def guard_events(rows: Iterable[Event]) -> list[GuardEvent]:
    """Those of the rows that are advice, holds or probes."""
    return [cast(GuardEvent, decode_event(row)) for row in rows if row.status in RECEIPTS]


def run_events(rows: Iterable[Event]) -> list[RunEvent]:
    """Those of the rows that say how a run went."""
    return [cast(RunEvent, decode_event(row)) for row in rows if row.status in FEEDBACK]


def encode_lesson(lesson: StoredLesson) -> Entry:
    memory = Memory(
        lesson.id, lesson.text, LESSON_KIND, {"tool": lesson.tool}, lesson.confidence, lesson.created_at, None
    )
    lists = {"cases": list(map(_encode_case, lesson.cases)), "tasks": list(lesson.tasks)}
    details = _stored(lesson, LESSON_KEYS) | lists
    return Entry(memory, {key: value for key, value in details.items() if value or key != "wording"})


def decode_lesson(entry: Entry) -> StoredLesson:
    # A memory's details are shared: AgentCore keeps its ratings there too.
    stored = {"wording": ""} | (entry.details or {})
    details = {key: stored[key] for key in LESSON_KEYS}
    lists = {"cases": tuple(map(_decode_case, details["cases"])), "tasks": tuple(details["tasks"])}
    return StoredLesson(
        id=entry.memory.id, created_at=entry.memory.created_at, **_attributes(details | lists, LESSON_KEYS)
    )


def _encode_case(case: Case) -> dict[str, Any]:
    kept = case.kept and _stored(case.kept, KEPT_RULE_KEYS)
    return _stored(case, CASE_KEYS) | {"at": case.at.isoformat(), "kept": kept} | _encode_remedies(case)


def _decode_case(stored: dict[str, Any]) -> Case:
    decoded = {"at": datetime.fromisoformat(stored["at"])} | _decode_remedies(stored)
    if kept := stored.get("kept"):
        decoded["kept"] = KeptRule(**_attributes(kept, KEPT_RULE_KEYS))
    return Case(**_attributes(stored | decoded, CASE_KEYS))


def _encode_remedies(of: CallEvent | Case) -> dict[str, Any]:
    fix, step = of.fix, of.step
    return {
        "fix": fix and {"set": fix.set, "drop": list(fix.drop)},
        "step": step and {"tool": step.tool, "program": step.program, "subject": step.subject},
    }


def _decode_remedies(stored: Mapping[str, Any]) -> dict[str, Any]:
    fix, step = stored.get("fix"), stored.get("step")
    return {
        "fix": Fix(fix["set"], tuple(fix["drop"])) if fix else None,
        "step": Prerequisite(step["tool"], step["program"], step["subject"]) if step else None,
    }


def _stored(value: object, keys: Mapping[str, str]) -> dict[str, Any]:
    return {key: getattr(value, attribute) for key, attribute in keys.items()}


def _attributes(stored: Mapping[str, Any], keys: Mapping[str, str]) -> dict[str, Any]:
    try:
        return {keys[key]: value for key, value in stored.items()}
    except KeyError as error:
        raise _unknown("key", error.args[0]) from None


def _unknown(what: str, name: str) -> SchemaError:
    return SchemaError(
        f"The failure memory holds a {what} that this release does not know, {name!r}. "
        "Upgrade memoryforge-integrations."
    )
