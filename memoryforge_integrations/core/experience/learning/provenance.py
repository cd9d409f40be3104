"""What `why` shows behind a lesson: the calls that failed, and those that then worked.

A lesson's cases cite these outcomes already, so the links are read from there and not stored again.
"""

from ...records import LESSON_KIND, Edge, Explanation, Memory, Node
from ...search.why import KEPT_PER_HOP, MAX_NODES
from ...storage.rows import events, memories
from ...storage.rows.branch import Reader
from ..calls.describe import describe_call
from ..failures.signature import gist
from ..model.codec import call_events, decode_lesson
from ..model.events import CallEvent

OUTCOME_KIND = "outcome"


def with_outcomes(reader: Reader, explanation: Explanation, hops: int) -> Explanation:
    lessons = {node.memory.id: node for node in explanation.nodes if node.memory.kind == LESSON_KIND}
    entries = memories.fetch(reader, list(lessons))
    citations = [
        Edge(id, target, relation)
        for id in lessons
        if id in entries
        for case in decode_lesson(entries[id]).cases
        for target, relation in ((case.outcome_id, "learned_from"), (case.fixed_by, "fixed_by"))
        if target
    ]
    cited = call_events(events.fetch(reader, [edge.target for edge in citations]).values())
    outcomes = {event.id: event for event in cited}
    nodes = {node.memory.id: node for node in explanation.nodes}
    edges, truncated = list(explanation.edges), explanation.truncated
    for edge in dict.fromkeys(citations):
        lesson, event = lessons[edge.source], outcomes.get(edge.target)
        if event is None:
            continue
        if lesson.hop < hops and len(nodes) < MAX_NODES:
            memory = _as_memory(event)
            nodes.setdefault(event.id, Node(memory, lesson.hop + 1, lesson.score * KEPT_PER_HOP))
        if event.id in nodes:
            edges.append(edge)
        else:
            truncated = True
    return Explanation(sorted(nodes.values(), key=lambda node: node.hop), edges, truncated)


def cited_outcomes(reader: Reader) -> set[str]:
    """The ids of the failures and fixes that the branch's lessons keep as cases."""
    lessons = map(decode_lesson, memories.of_kind(reader, LESSON_KIND))
    return {
        id for lesson in lessons for case in lesson.cases for id in (case.outcome_id, case.fixed_by) if id
    }


def _as_memory(outcome: CallEvent) -> Memory:
    ending = "worked" if outcome.error is None else f"failed: {gist(outcome.error)}"
    metadata = {"tool": outcome.tool, "args": outcome.args, "error": outcome.error, "run": outcome.run}
    text = f"{describe_call(outcome.tool, outcome.args)} {ending}"
    return Memory(outcome.id, text, OUTCOME_KIND, metadata, 1.0, outcome.created_at, None)
