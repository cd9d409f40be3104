"""Choosing the lessons to show before a plan: each past task votes for the lessons that it ran into."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from ...embeddings import Vectors
from ...terms import query_terms, terms_of
from ...util import clock
from ...util.lru import LRU
from ..calls.call import stored_call
from ..calls.toolbox import Toolbox
from ..failures.kind import is_about_the_call
from ..model.case import Case
from ..model.events import RunEvent
from ..model.lesson import StoredLesson
from ..model.lessons import Lessons
from ..risk.run_log import operation_of
from .likeness import Floats, RowNumbers, Texts, TextSubset

Cosines = Callable[[Texts, TextSubset, str], Vectors | None]

_UNRELATED = 0.1
_CLOSE = 0.25
_SIMILAR = 0.2
_COMMENTS = 2
_FREQUENT = 3  # Different tasks that ran into a lesson.
_FREQUENT_LESSONS = 20  # Some of them will have no rule to tell.
_SHARPNESS = 3  # One close task outvotes several distant ones.
_TOOLSETS = 8
_SPARE_TEXTS = 256


@dataclass(frozen=True)
class _Voters:
    """What a vote needs of one lesson."""

    lesson: StoredLesson
    cases: list[Case]  # The live ones.
    until: datetime | None  # When the first of them stops being so.
    rows: RowNumbers
    weight: float
    is_standing: bool  # What was taught with no task is a standing rule.
    does_many_things: bool
    is_untold: bool

    @classmethod
    def of(cls, lesson: StoredLesson, texts: Texts) -> "_Voters":
        cases = list(filter(lesson.is_live, lesson.cases))
        rows = texts.rows_of((lesson.tasks or (lesson.text,)) if cases else ())
        # A lesson keeps only its latest tasks, and each of them once.
        weight = lesson.confidence * math.sqrt(max(lesson.failures / max(len(rows), 1), 1))
        until = min(filter(None, map(lesson.live_until, cases)), default=None)
        is_standing = any(case.taught and not case.task for case in cases)
        # Once its tasks were erased, none can tell when it is needed.
        is_untold = bool(cases and cases[0].kept and not lesson.tasks)
        many = does_many_things(lesson)
        return cls(
            lesson, cases, until, rows, weight, is_standing or (is_untold and not many), many, is_untold
        )


class Candidates:
    """The live lessons that one set of tools may be told, in columns."""

    def __init__(self, version: object, texts: Texts, voters: list[_Voters]) -> None:
        self._version, self._texts, self._voters = version, texts, voters
        self._until = min(filter(None, (each.until for each in voters)), default=None)
        self._rows = np.concatenate([np.zeros(0, np.intp), *(each.rows for each in voters)])
        self._starts = np.cumsum([0, *(len(each.rows) for each in voters)])[:-1]
        self._selection = texts.select(self._rows)
        tools: dict[str, int] = {}
        self._tools = np.array([tools.setdefault(each.lesson.tool, len(tools)) for each in voters], np.intp)
        self._weights = np.array([each.weight for each in voters])
        self._is_standing = np.array([each.is_standing for each in voters], bool)
        self._does_many_things = np.array([each.does_many_things for each in voters], bool)
        self._is_taught = np.array([bool(each.cases[0].taught) for each in voters], bool)
        self._is_untold = np.array([each.is_untold for each in voters], bool)
        self.lessons = [each.lesson for each in voters]

    def are_of(self, version: object) -> bool:
        return version is self._version and not _has_come(self._until)

    def rank(
        self, task: str, cosines: Cosines, *, only_closest: bool
    ) -> Iterator[tuple[StoredLesson, list[Case]]]:
        """The lessons that bear on the task, each with its live cases. In both the likeliest comes first.

        A small model does worse for every rule that it does not need. So `only_closest` leaves out a lesson
        if another of its tool is twice as like the task, and asks more likeness of a shell's lessons.
        """
        if not self._voters:
            return
        by_row = _likeness(self._texts, self._selection, task, cosines)
        alike = by_row[self._rows]
        best, enough = np.maximum.reduceat(alike, self._starts), np.full(len(self._voters), _UNRELATED)
        if only_closest:
            closest = np.zeros(len(self._voters))
            np.maximum.at(closest, self._tools, best)
            enough = np.where(self._is_taught, enough, np.maximum(enough, closest[self._tools] / 2))
            enough[self._does_many_things] = _CLOSE
            enough[self._is_untold] = _UNRELATED
        votes = (self._weights * np.add.reduceat(alike**_SHARPNESS, self._starts)).round(9)
        chosen = np.flatnonzero((best >= enough) | self._is_standing)
        for place in chosen[np.argsort(-votes[chosen], kind="stable")]:
            voters = self._voters[place]
            likeness = dict(zip(voters.lesson.tasks, by_row[voters.rows].tolist(), strict=False))
            merits = [
                likeness.get(c.task, 0) + 0.1 * c.has_remedy + 0.2 * bool(c.taught) for c in voters.cases
            ]
            order = sorted(range(len(merits)), key=merits.__getitem__, reverse=True)
            yield voters.lesson, [voters.cases[each] for each in order]


class Adviser:
    """For one branch. When a lesson changes, only its own part is worked out again."""

    def __init__(self) -> None:
        self._tasks, self._comments = Texts(), Texts()
        self._voters: dict[str, _Voters] = {}
        self._candidates: LRU[Candidates] = LRU(_TOOLSETS)

    @property
    def bytes(self) -> int:
        return self._tasks.bytes + self._comments.bytes + 600 * len(self._voters)

    def candidates(
        self, lessons: Lessons, key: Hashable, applies: Callable[[StoredLesson], bool]
    ) -> Candidates:
        """Call it inside the cache's `read`. Equal keys must come with the same `applies`."""
        if (known := self._candidates.get(key)) and known.are_of(lessons.version):
            return known
        if len(self._tasks.texts) > 2 * sum(len(each.rows) for each in self._voters.values()) + _SPARE_TEXTS:
            self._voters, self._tasks = {}, Texts()
        self._voters = {id: self._voters_of(lessons[id]) for id in sorted(lessons)}
        live = [each for each in self._voters.values() if each.cases and applies(each.lesson)]
        self._candidates.put(key, known := Candidates(lessons.version, self._tasks, live))
        return known

    def comments_on(self, comments: Sequence[RunEvent], task: str, cosines: Cosines) -> list[RunEvent]:
        """Those that are most like the task, or were made after such a task, in the order given."""
        said = sorted({text for each in comments for text in (each.task, each.comment) if text})
        texts = self._comments = Texts() if len(self._comments.texts) > 2 * _SPARE_TEXTS else self._comments
        rows = texts.rows_of(said)
        likeness = dict(zip(said, _likeness(texts, texts.select(rows), task, cosines)[rows], strict=True))
        scores = [max(likeness.get(each.task, 0), likeness[each.comment]) for each in comments]
        places = {each.comment: place for place, each in enumerate(comments) if scores[place] >= _SIMILAR}
        best = sorted(places.values(), key=lambda place: (round(scores[place], 1), place))[-_COMMENTS:]
        return [comments[place] for place in sorted(best)]

    def _voters_of(self, lesson: StoredLesson) -> _Voters:
        known = self._voters.get(lesson.id)
        is_current = known and known.lesson is lesson and not _has_come(known.until)
        return known if known and is_current else _Voters.of(lesson, self._tasks)


def _likeness(texts: Texts, among: TextSubset, task: str, cosines: Cosines) -> Floats:
    """By row. Half meaning and half shared words; words alone if there is no embedder to be had."""
    by_words = texts.by_words(task, among)
    by_meaning = cosines(texts, among, task) if task else None
    return by_words if by_meaning is None else (by_words + np.maximum(by_meaning, 0)) / 2


def _has_come(moment: datetime | None) -> bool:
    return moment is not None and clock.now() >= moment


def most_frequent(lessons: Sequence[StoredLesson]) -> list[tuple[StoredLesson, list[Case]]]:
    """The lessons that any task may run into, each with its live cases. The most frequent comes first."""
    common = [each for each in lessons if len(each.tasks) >= _FREQUENT]
    common.sort(key=lambda lesson: (lesson.retirements - lesson.failures, lesson.id))
    return _with_live_cases(common)[:_FREQUENT_LESSONS]


def for_any_task(lessons: Sequence[StoredLesson]) -> list[tuple[StoredLesson, list[Case]]]:
    """The lessons for a tool's description, which every task sees. Taught and frequent ones come first."""

    def fits(lesson: StoredLesson, case: Case) -> bool:
        if case.taught:
            return True
        # Told that some programs are missing, a small model runs them, whatever it was asked.
        if does_many_things(lesson) and not (case.fix and "sql" in case.args):
            return False
        # With no task to tell by, a fix may only have given up what one user asked for.
        return not case.fix or bool(case.task) or case.confirmed or is_about_the_call(case.error)

    fitting = [
        (lesson, sorted(kept, key=lambda case: (not case.taught, not case.has_remedy)))
        for lesson, cases in _with_live_cases(lessons)
        if (kept := [case for case in cases if fits(lesson, case)])
    ]
    return sorted(fitting, key=lambda pair: (not pair[1][0].taught, -pair[0].failures, pair[0].id))


def does_many_things(lesson: StoredLesson) -> bool:
    """Whether its tool is a shell, an editor or the like, whose calls a task does not foretell."""
    if kept := lesson.cases[0].kept:
        return kept.does_many_things
    args = lesson.cases[0].args
    return bool(operation_of(stored_call(lesson.tool, args)) or args.keys() & {"sql", "code"})


def is_for_another_tool(task: str, lesson: StoredLesson, tools: Toolbox) -> bool:
    """Whether a task names other tools, and has no word of this one's or of the tasks that it failed on.

    Told a rule for a tool that it does not need, a small model calls that tool too.
    """
    asked = set(query_terms(task))
    ours = " ".join([lesson.tool, *tools.words(lesson.tool), *lesson.tasks])
    return asked.isdisjoint(terms_of(ours)) and not asked.isdisjoint(terms_of(" ".join(tools.names)))


def _with_live_cases(lessons: Sequence[StoredLesson]) -> list[tuple[StoredLesson, list[Case]]]:
    return [(lesson, cases) for lesson in lessons if (cases := list(filter(lesson.is_live, lesson.cases)))]
