"""How often each trait of one tool's calls went with failure and with success.

Everything here is a sum over the calls in the window. So a call can be taken out again, and every
process that holds the same window has the same counts.
"""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from ..model.events import CallEvent
from .neighbours import CountedCall, Neighbourhood
from .traits import BITSET_WORDS, WORD, TermPosition, Traits, named_arguments, trait, traits_of

ANY_CALL = "call"
WHOLE = 1024  # Shares of blame are whole numbers of these parts, so that taking one out is exact.

_CALLS_PER_RUN = 10
_BYSTANDER = WHOLE // 10  # A term that an error did not blame may still be wrong, so it counts for little.


class RunCounter:
    """Counts each key once for every ten calls of a run, since a run's retries are not independent."""

    def __init__(self) -> None:
        self.of: Counter[str] = Counter()
        self._in_run: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def change(self, run_key: str, keys: Iterable[str], step: int) -> list[str]:
        """Add one sighting of each key or, with a step of -1, take it back. Returns the keys that moved."""
        seen, moved = self._in_run[run_key], []
        for key in keys:
            before = seen.get(key, 0)
            move(seen, key, step)
            if min(before, before + step) % _CALLS_PER_RUN == 0:
                move(self.of, key, step)
                moved.append(key)
        if not seen:
            del self._in_run[run_key]
        return moved

    def unseen(self, keys: Iterable[str]) -> list[str]:
        # Not `keys - self.of.keys()`, which walks through all that was ever seen.
        return list(itertools.filterfalse(self.of.__contains__, keys))


def contexts(state: str, place: TermPosition) -> tuple[str, str, str]:
    """The keys under which a term's blame is pooled with that of others in the same state and position."""
    return state, f"{state} after {place.before}", f"{state} before {place.after}"


class Counts:
    def __init__(self) -> None:
        self.worked = RunCounter()
        self.failed = RunCounter()
        self.shown = RunCounter()  # Words of outputs: names that the tool itself gave out.
        self.named = RunCounter()  # Traits that an error pointed at.
        self.changed = RunCounter()  # Traits that a fix removed.
        self.by_lesson: defaultdict[str, Counter[str]] = defaultdict(Counter)  # Trait, then lesson.
        self.blame: Counter[str] = Counter()  # By context: the blame that its terms took,
        self.exposure: Counter[str] = Counter()  # out of the chances that they had.
        self.culprit_lessons: defaultdict[str, Counter[str]] = defaultdict(Counter)  # Term or context.
        self._lesson_counters: defaultdict[str, RunCounter] = defaultdict(RunCounter)
        self._blamed = RunCounter()
        self._samples: list[CountedCall] = []
        self._rows: dict[str, int] = {}
        self._bitsets = np.zeros((0, BITSET_WORDS), dtype=np.uint64)
        self._failures = np.zeros(0, dtype=bool)

    def add(self, event: CallEvent) -> None:
        sample, row = CountedCall.of(event), len(self._samples)
        if row == len(self._failures):
            self._bitsets = np.resize(self._bitsets, (2 * row + 8, BITSET_WORDS))
            self._failures = np.resize(self._failures, 2 * row + 8)
        self._samples.append(sample)
        self._place(sample, row)
        self._count(sample, 1)

    def remove(self, event: CallEvent) -> None:
        if (row := self._rows.pop(event.id, None)) is None:
            return
        self._count(self._samples[row], -1)
        last = self._samples.pop()
        if row < len(self._samples):
            self._samples[row] = last
            self._place(last, row)

    def neighbourhood(self, traits: Traits) -> Neighbourhood:
        size = len(self._samples)
        return Neighbourhood(traits, self._samples, self._bitsets[:size], self._failures[:size])

    @property
    def failure_rate(self) -> float:
        failed, worked = self.failed.of[ANY_CALL], self.worked.of[ANY_CALL]
        return (failed + 0.5) / (failed + worked + 1)

    def _place(self, sample: CountedCall, row: int) -> None:
        self._rows[sample.event.id] = row
        self._bitsets[row], self._failures[row] = sample.traits.bitset, sample.failed

    def _count(self, sample: CountedCall, step: int) -> None:
        event, traits = sample.event, sample.traits
        untried = [trait("untried", *item) for item in event.untried_values.items()]
        keys = [ANY_CALL, *traits.everything, *untried]
        self._count_blame(sample, step)
        if not sample.failed:
            self.worked.change(event.run_key, keys, step)
            self.shown.change(event.run_key, set(WORD.findall(event.output.lower())), step)
            return
        self.failed.change(event.run_key, keys, step)
        lesson = event.lesson_id or ""
        for key in self._lesson_counters[lesson].change(event.run_key, keys, step):
            _move_within(self.by_lesson, key, lesson, step)
        named = {trait("term", term) for term in sample.named}
        named |= {trait("slot", traits.places[term].before, term) for term in sample.named}
        self.named.change(event.run_key, named | named_arguments(event.error or "", traits), step)
        for term in sample.named:
            for key in (trait("term", term), trait("slot", traits.places[term].before)):
                _move_within(self.culprit_lessons, key, lesson, step)
        if event.fix:
            fixed = traits_of(event.fix.applied_to(event.args))
            self.changed.change(event.run_key, traits.everything - fixed.everything, step)

    def _count_blame(self, sample: CountedCall, step: int) -> None:
        """Share a failure among its untried terms: those that the error names, else all of them."""
        untried = sample.event.untried_terms
        suspects = {term: untried[term] for term in untried.keys() & sample.traits.places.keys()}
        named = sample.named & suspects.keys()
        culprits = (named or frozenset(suspects)) if sample.failed else frozenset()
        for term, state in suspects.items():
            share = WHOLE >> (len(culprits) - 1).bit_length() if term in culprits else 0
            exposure = _BYSTANDER if named and not share else WHOLE
            for context in contexts(state, sample.traits.places[term]):
                if self._blamed.change(sample.event.run_key, [f"{term} {context} {share} {exposure}"], step):
                    move(self.blame, context, step * share)
                    move(self.exposure, context, step * exposure)


def move(counter: Counter[str], key: str, step: int) -> None:
    if total := counter.get(key, 0) + step:
        counter[key] = total
    else:
        counter.pop(key, None)


def _move_within(counters: defaultdict[str, Counter[str]], outer: str, key: str, step: int) -> None:
    move(counters[outer], key, step)
    if not counters[outer]:
        del counters[outer]


def logit(chance: float) -> float:
    return math.log(chance / (1 - chance))


def logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(log_odds, -50)))
