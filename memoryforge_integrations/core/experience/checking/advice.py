"""Choosing the lessons to show before a plan: each past task votes for the lessons that it ran into."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from ...embeddings import Embedder, Vectors
from ...errors import EmbedderError, StorageError, for_log
from ...storage.rows import task_vectors
from ...storage.rows.branch import Branch
from ...terms import query_terms, terms_of
from ...util.digests import digest
from ...util.lru import LRU
from ..calls.call import stored_call
from ..calls.toolbox import Toolbox
from ..failures.kind import is_about_the_call
from ..model.case import Case
from ..model.events import RunEvent
from ..model.lesson import StoredLesson
from ..risk.run_log import operation_of
from ..risk.traits import WORD

logger = logging.getLogger("memoryforge")

_UNRELATED = 0.1
_CLOSE = 0.25
_SIMILAR = 0.2
_COMMENTS = 2
_FREQUENT = 3  # Different tasks that ran into a lesson.
_FREQUENT_LESSONS = 20  # Some of them will have no rule to tell.
_SHARPNESS = 3  # One close task outvotes several distant ones.
_CACHED_VECTORS = 4096


class Adviser:
    def __init__(self, embedder: Embedder | None) -> None:
        self._embedder = embedder
        self._vectors: LRU[Vectors] = LRU(_CACHED_VECTORS)

    def clear(self) -> None:
        self._vectors.clear()

    def rank(
        self, branch: Branch, lessons: Sequence[StoredLesson], task: str, *, only_closest: bool = False
    ) -> list[tuple[StoredLesson, list[Case]]]:
        """The lessons that bear on the task, each with its live cases. In both the likeliest comes first.

        A small model does worse for every rule that it does not need. So `only_closest` leaves out a lesson
        if another of its tool is twice as like the task, and asks more likeness of a shell's lessons.
        """
        live = _with_live_cases(lessons)
        if not live:
            return []
        voters = {lesson.id: lesson.tasks or (lesson.text,) for lesson, _ in live}
        likeness = self._likeness(branch, task, sorted({text for texts in voters.values() for text in texts}))
        closest: dict[str, float] = {}
        for lesson, _ in live if only_closest else ():
            closest[lesson.tool] = max(
                closest.get(lesson.tool, 0), *map(likeness.__getitem__, voters[lesson.id])
            )
        ranked = []
        for lesson, cases in live:
            alike = [likeness[text] for text in voters[lesson.id]]
            enough = _UNRELATED
            if cases[0].kept and not lesson.tasks:
                # Its tasks were erased, so none can tell when it is needed.
                enough = _UNRELATED if does_many_things(lesson) else 0
            elif only_closest and does_many_things(lesson):
                enough = _CLOSE
            elif only_closest and not cases[0].taught:
                enough = max(enough, closest[lesson.tool] / 2)
            # What was taught with no task is a standing rule.
            if max(alike) >= enough or any(case.taught and not case.task for case in cases):
                cases.sort(
                    key=lambda c: -(likeness.get(c.task, 0) + 0.1 * c.has_remedy + 0.2 * bool(c.taught))
                )
                # A lesson keeps only its latest tasks, and each of them once.
                weight = lesson.confidence * math.sqrt(max(lesson.failures / len(alike), 1))
                votes = weight * sum(each**_SHARPNESS for each in alike)
                ranked.append((-round(votes, 9), lesson.id, lesson, cases))
        return [(lesson, cases) for _, _, lesson, cases in sorted(ranked)]

    def comments_on(self, branch: Branch, comments: Sequence[RunEvent], task: str) -> list[RunEvent]:
        """Those that are most like the task, or were made after such a task, in the order given."""
        texts = {text for each in comments for text in (each.task, each.comment) if text}
        likeness = self._likeness(branch, task, sorted(texts))
        scores = [max(likeness.get(each.task, 0), likeness[each.comment]) for each in comments]
        places = {each.comment: place for place, each in enumerate(comments) if scores[place] >= _SIMILAR}
        best = sorted(places.values(), key=lambda place: (round(scores[place], 1), place))[-_COMMENTS:]
        return [comments[place] for place in sorted(best)]

    def _likeness(self, branch: Branch, task: str, texts: list[str]) -> dict[str, float]:
        """Half meaning and half shared words; words alone if there is no embedder to be had."""
        likeness = _by_words(task, texts)
        if self._embedder and task:
            try:
                cosines = self._cosines(branch, self._embedder, task, texts)
                likeness = [
                    (words + max(cosine, 0)) / 2 for words, cosine in zip(likeness, cosines, strict=True)
                ]
            except EmbedderError as error:
                logger.warning("Choosing lessons by shared words alone. %s", for_log(error))
        return dict(zip(texts, likeness, strict=True))

    def _cosines(self, branch: Branch, embedder: Embedder, task: str, texts: list[str]) -> list[float]:
        # A task is compared with tasks, so it is embedded as they are, not as a query.
        query = self._vectors.obtain(("asked", task), lambda: embedder.documents([task])[0])
        vectors = {text: vector for text in texts if (vector := self._vectors.get(text)) is not None}
        if missing := {digest(text): text for text in texts if text not in vectors}:
            for key, vector in self._stored_or_embedded(branch, embedder, len(query), missing).items():
                vectors[missing[key]] = self._vectors.obtain(missing[key], vector.copy)
        return [float(vectors[text] @ query) for text in texts]

    def _stored_or_embedded(
        self, branch: Branch, embedder: Embedder, dimensions: int, texts: dict[str, str]
    ) -> dict[str, Vectors]:
        name = f"{embedder.name}/{dimensions}"
        stored = branch.read(lambda reader: task_vectors.fetch(reader, name, list(texts)))
        asked = {key: self._vectors.get(("asked", text)) for key, text in texts.items() if key not in stored}
        new = {key: vector for key, vector in asked.items() if vector is not None}
        if unseen := [key for key in asked if key not in new]:
            new |= zip(unseen, embedder.documents([texts[key] for key in unseen]), strict=True)
        if new:
            with suppress(StorageError):  # A read-only role can still be advised.
                task_vectors.put(branch, name, new)
        return stored | new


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


def _by_words(task: str, texts: list[str]) -> list[float]:
    """The cosine of the texts' word sets, in which rare words weigh more."""
    asked, *others = [set(WORD.findall(text.casefold())) for text in (task, *texts)]
    frequency = Counter(word for words in others for word in words)

    def mass(words: set[str]) -> float:
        return math.fsum(math.log(1 + (len(others) + 1) / (frequency[word] + 1)) ** 2 for word in words)

    own = mass(asked)
    return [mass(asked & words) / (math.sqrt(own * mass(words)) or 1) for words in others]
