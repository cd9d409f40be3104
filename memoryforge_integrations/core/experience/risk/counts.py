"""How often each trait of one tool's calls went with failure and with success.

Everything here is a sum over the calls in the window. So a call can be taken out again, and every
process that holds the same window has the same counts.
"""

import itertools
import math
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ..model.events import CallEvent
from .neighbours import CountedCall, Neighbourhood
from .traits import ANY_CALL, BITSET_WORDS, WORD, TermPosition, Traits, named_arguments, trait, traits_of

WHOLE = 1024  # Shares of blame are whole numbers of these parts, so that taking one out is exact.

_CALLS_PER_RUN = 10
_BYSTANDER = WHOLE // 10  # A term that an error did not blame may still be wrong, so it counts for little.


class RunCounter:
    """Counts each key once for every ten calls of a run, since a run's retries are not independent."""

    def __init__(self) -> None:
        self.of: Counter[str] = Counter()
        # Most runs call a tool once. Those need no counter, only that call's keys.
        self._in_run: dict[str, Counter[str] | Sequence[str]] = {}

    def change(self, run_key: str, keys: Sequence[str], step: int) -> Sequence[str]:
        """Count each of the distinct keys or, with a step of -1, take it back. Returns those that moved."""
        if not keys:
            return keys
        if (seen := self._in_run.get(run_key)) is None:
            self._in_run[run_key] = keys
            self.of.update(keys)
            return keys
        if not isinstance(seen, Counter):
            seen = self._in_run[run_key] = Counter(seen)
        moved = []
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
        self._keys = 0
        self._samples: list[CountedCall] = []
        self._rows: dict[str, int] = {}
        self._bitsets = np.zeros((0, BITSET_WORDS), dtype=np.uint64)
        self._failures = np.zeros(0, dtype=bool)

    def add(self, event: CallEvent) -> None:
        traits = traits_of(event.args)
        sample, row = CountedCall.of(event, traits), len(self._samples)
        if row == len(self._failures):
            self._bitsets = np.resize(self._bitsets, (row + row // 4 + 8, BITSET_WORDS))
            self._failures = np.resize(self._failures, len(self._bitsets))
        self._samples.append(sample)
        self._rows[event.id], self._bitsets[row], self._failures[row] = row, traits.bitset, sample.failed
        self._count(sample, 1)

    def remove(self, event: CallEvent) -> None:
        if (row := self._rows.pop(event.id, None)) is None:
            return
        self._count(self._samples[row], -1)
        last = self._samples.pop()
        if row < (end := len(self._samples)):
            self._samples[row], self._rows[last.event.id] = last, row
            self._bitsets[row], self._failures[row] = self._bitsets[end], self._failures[end]

    def neighbourhood(self, traits: Traits) -> Neighbourhood:
        size = len(self._samples)
        return Neighbourhood(traits, self._samples, self._bitsets[:size], self._failures[:size])

    @property
    def bytes(self) -> int:
        """An estimate."""
        distinct = sum(len(each.of) for each in (self.worked, self.failed, self.shown, self._blamed))
        return 1000 * len(self._samples) + 30 * self._keys + 200 * distinct + 300 * len(self.by_lesson)

    @property
    def failure_rate(self) -> float:
        failed, worked = self.failed.of[ANY_CALL], self.worked.of[ANY_CALL]
        return (failed + 0.5) / (failed + worked + 1)

    def _count(self, sample: CountedCall, step: int) -> None:
        event, run, keys = sample.event, sample.event.run_key, sample.keys
        self._keys += step * len(keys)
        self._count_blame(sample, step)
        if not sample.failed:
            self.worked.change(run, keys, step)
            self.shown.change(run, tuple(map(sys.intern, set(WORD.findall(event.output.lower())))), step)
            return
        self.failed.change(run, keys, step)
        lesson, traits = event.lesson_id or "", traits_of(event.args)
        for key in self._lesson_counters[lesson].change(run, keys, step):
            _move_within(self.by_lesson, key, lesson, step)
        named = {trait("term", term) for term in sample.named}
        named |= {trait("slot", traits.places[term].before, term) for term in sample.named}
        self.named.change(run, tuple(named | named_arguments(event.error or "", traits)), step)
        for term in sample.named:
            for key in (trait("term", term), trait("slot", traits.places[term].before)):
                _move_within(self.culprit_lessons, key, lesson, step)
        if event.fix:
            fixed = traits_of(event.fix.applied_to(event.args))
            self.changed.change(run, tuple(traits.everything - fixed.everything), step)

    def _count_blame(self, sample: CountedCall, step: int) -> None:
        """Share a failure among its untried terms: those that the error names, else all of them."""
        suspects = frozenset(term for term, _, _ in sample.suspects)
        named = sample.named & suspects
        culprits = (named or suspects) if sample.failed else frozenset()
        shares = {}
        for term, state, place in sample.suspects:
            share = WHOLE >> (len(culprits) - 1).bit_length() if term in culprits else 0
            exposure = _BYSTANDER if named and not share else WHOLE
            for context in contexts(state, place):
                shares[sys.intern(f"{term} {context} {share} {exposure}")] = context, share, exposure
        for key in self._blamed.change(sample.event.run_key, tuple(shares), step):
            context, share, exposure = shares[key]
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
