"""How alike a call is to each earlier call of its tool."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..model.events import CallEvent, Status
from .traits import ANY_CALL, TermPosition, Traits, bit_of, named_terms, trait

_NEAREST = 10
_NONE = frozenset[str]()


@dataclass(frozen=True, slots=True)
class CountedCall:
    """What is kept of a counted call. Its `Traits` would take ten times the memory."""

    event: CallEvent
    keys: tuple[str, ...]  # All that it is counted under, which ends with its traits.
    named: frozenset[str]  # The terms that its error named.
    suspects: tuple[tuple[str, str, TermPosition], ...]  # Its untried terms, each with its state.

    @classmethod
    def of(cls, event: CallEvent, traits: Traits) -> "CountedCall":
        error = None if event.bad_news else event.error
        named = named_terms(error, event.args, traits) if error else _NONE
        untried = (trait("untried", *item) for item in event.untried_values.items())
        places = traits.places
        suspects = (
            (term, state, places[term]) for term, state in event.untried_terms.items() if term in places
        )
        return cls(event, (ANY_CALL, *untried, *traits.everything), named, tuple(suspects))

    @property
    def traits(self) -> tuple[str, ...]:
        return self.keys[1 + len(self.event.untried_values) :]

    @property
    def failed(self) -> bool:
        return self.event.status is Status.FAILED


class Neighbourhood:
    """Likeness is the share of traits that two calls have in common. Valid until the counts next change."""

    def __init__(
        self,
        traits: Traits,
        samples: list[CountedCall],
        bitsets: NDArray[np.uint64],
        failed: NDArray[np.bool_],
    ) -> None:
        self._traits, self._samples, self._bitsets, self._failed = traits, samples, bitsets, failed
        shared = np.bitwise_count(bitsets & traits.bitset).sum(axis=1)
        self._likeness = shared / np.bitwise_count(bitsets | traits.bitset).sum(axis=1)

    def failure_rate(self, prior: float) -> float:
        """A vote of the earlier calls, in which only the close ones have much say."""
        weights = self._likeness**6
        return float((weights @ self._failed + 0.004 * prior) / (weights.sum() + 0.004))

    def nearest_failures(self) -> list[tuple[CountedCall, float]]:
        rows = np.flatnonzero(self._failed)
        if len(rows) > _NEAREST:
            rows = rows[self._likeness[rows] >= np.partition(self._likeness[rows], -_NEAREST)[-_NEAREST]]
        found = [(self._samples[row], float(self._likeness[row])) for row in rows.tolist()]
        return sorted(found, key=lambda pair: (pair[1], pair[0].event.order), reverse=True)[:_NEAREST]

    def margin(self, term: str) -> float:
        """How much nearer the call is to a failure that named the term than to a success that had it."""
        byte, bit = divmod(bit_of(trait("term", term)), 8)
        has_term = (self._bitsets.view(np.uint8)[:, byte] >> bit & 1).astype(bool)
        blamed = [row for row in np.flatnonzero(has_term & self._failed) if term in self._samples[row].named]
        worked = self._likeness.max(initial=0, where=has_term & ~self._failed)
        return float(self._likeness[blamed].max(initial=0) - worked)

    def best_case(self, lesson_id: str) -> CallEvent:
        """The failure to quote: one for the same culprit, else the nearest, with a fix if it is close."""

        def merit(row: int) -> tuple[float, tuple[int, str]]:
            sample = self._samples[row]
            same_culprit = bool(sample.named) and sample.named <= self._traits.places.keys()
            return self._likeness[row] + same_culprit + 0.2 * bool(sample.event.fix), sample.event.order

        rows = [row for row, sample in enumerate(self._samples) if sample.event.lesson_id == lesson_id]
        return self._samples[max(rows, key=merit)].event
