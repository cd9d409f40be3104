"""Branches as git would keep them if it copied everything: no lines, epochs, markers or reclaiming."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple


class Note(NamedTuple):
    text: str
    tag: int
    expires: float
    successes: int = 0
    failures: int = 0
    reports: frozenset = frozenset()  # One for each success and failure.

    @property
    def confidence(self):
        return (self.successes + 1) / (self.successes + self.failures + 2)


@dataclass(eq=False)
class State:
    notes: dict = field(default_factory=dict)
    links: set = field(default_factory=set)
    past: frozenset = frozenset()  # Every commit behind it.
    expired: dict = field(default_factory=dict)

    def live(self, now):
        notes = {id: note for id, note in self.notes.items() if note.expires > now}
        expired = self.expired | {id: note for id, note in self.notes.items() if id not in notes}
        return State(notes, {link for link in self.links if set(link) <= notes.keys()}, self.past, expired)

    def commit(self):
        """A copy that never changes, and that is from now on in this state's past."""
        commit = replace(self, notes=dict(self.notes), links=set(self.links))
        commit.past = self.past = self.past | {commit}
        return commit

    def remember(self, id, note, now):
        old = self.live(now).notes.get(id)
        if old is None:
            self.forget(id)
        elif old.text == note.text:
            note = Note(*note[:3], *old[3:])
        self.notes[id] = note

    def forget(self, id):
        self.notes.pop(id, None)
        self.links = {link for link in self.links if id not in link}


def merged(ours, theirs, winner, now):
    """The merged state and the ids in conflict."""
    sides = {"base": _base(ours, theirs, now), "ours": ours.live(now), "theirs": theirs.live(now)}
    base, ours, theirs = sides.values()
    result, conflicts = State(past=ours.past | theirs.past), []
    result.expired = dict(
        sorted([*ours.expired.items(), *theirs.expired.items()], key=lambda x: sum(x[1][3:5]))
    )
    for id in sorted(ours.notes | theirs.notes):
        note = _merged_note(*(side.notes.get(id) for side in (base, ours, theirs)), base.expired.get(id))
        if note == "conflict":
            conflicts.append(id)
            note = sides[winner].notes.get(id)
        if note:
            result.notes[id] = note
    for link in ours.links | theirs.links:
        removed = any(set(link) <= side.notes.keys() and link not in side.links for side in (ours, theirs))
        if not (removed and link in base.links):
            result.links.add(link)
    return result.live(now), conflicts


def _base(ours, theirs, now):
    common = ours.past & theirs.past
    first, *rest = [old for old in common if not any(old in new.past for new in common - {old})]
    for other in rest:
        first, _ = merged(first, other, "base", now)
    return first.live(now)


def _merged_note(base, ours, theirs, expired_base):
    said_before, we_say, they_say = (note and note[:3] for note in (base, ours, theirs))
    if they_say in (said_before, we_say):
        note = ours
    elif we_say == said_before:
        note = theirs
    elif ours and theirs and ours[:2] == theirs[:2]:
        note = max(ours, theirs)
    elif base and ours and theirs and base[:2] in (ours[:2], theirs[:2]):
        note = theirs if ours[:2] == base[:2] else ours
    else:
        return "conflict"
    if not (ours and theirs and ours.text == theirs.text):
        return note
    shared = base or expired_base
    if not (shared and shared.reports & (ours.reports | theirs.reports)):
        shared = Note("", 0, 0)
    return note._replace(
        successes=max(ours.successes + theirs.successes - shared.successes, 0),
        failures=max(ours.failures + theirs.failures - shared.failures, 0),
        reports=(ours.reports & theirs.reports) | ((ours.reports | theirs.reports) - shared.reports),
    )
