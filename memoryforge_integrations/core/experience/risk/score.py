"""The risk of a call that has never been made: a few signals from the counts, joined by a logistic model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ..model.events import CallEvent
from . import term_blame, trait_blame, weights
from .counts import Counts, logistic, logit
from .neighbours import Neighbourhood
from .tool_history import ToolHistory
from .traits import ANY_CALL, Traits, trait

_LESSONS_CITED = 3


@dataclass(frozen=True)
class RiskScore:
    """Each signal is higher when failure is likelier."""

    signals: dict[str, float]
    _support: dict[str, float]
    _neighbours: Neighbourhood
    least_risk: float  # Whatever the model says.

    @property
    def risk(self) -> float:
        log_odds = weights.INTERCEPT + sum(
            weight * self.signals[name] for name, weight in weights.SIGNALS.items()
        )
        # Rounded, so that the order of a sum cannot tip a verdict; below 1, which is for what has failed.
        return min(round(max(logistic(log_odds), self.least_risk), 6), 0.999999)

    def cases(self) -> list[CallEvent]:
        """A failure from each of the likeliest lessons, the likeliest first."""
        ranked = sorted(self._support, key=lambda lesson: (-round(self._support[lesson], 9), lesson))
        enough = self._support[ranked[0]] / 2
        cited = [lesson for lesson in ranked[:_LESSONS_CITED] if self._support[lesson] >= enough]
        return [self._neighbours.best_case(lesson) for lesson in cited]


def score_call(
    history: ToolHistory,
    traits: Traits,
    untried_terms: dict[str, str],
    untried_values: dict[str, str],
    situations: tuple[str, ...],
) -> RiskScore | None:
    """None if the tool's failures are too few to say anything about another call."""
    counts = history.counts
    if not counts.failed.of[ANY_CALL]:
        return None
    neighbours = counts.neighbourhood(traits)
    nearest = neighbours.nearest_failures()
    repeated = [_share_repeated(counts, sample.traits, traits) for sample, _ in nearest]
    if counts.failed.of[ANY_CALL] == 1 and not _is_singled_out(counts, traits, max(repeated)):
        return None

    culprit_signals, by_culprit = term_blame.weigh(counts, traits, untried_terms)
    cause_signals, support = trait_blame.weigh(counts, traits)
    for lesson, chance in by_culprit.items():
        support[lesson] += 4 * chance
    for (sample, likeness), share in zip(nearest, repeated, strict=True):
        support[sample.event.lesson_id or ""] += likeness**3 + share**2 / 4

    situation_signals, by_situation, least_risk = history.situations.weigh(situations)
    for lesson, chance in by_situation.items():
        if lesson in counts.by_lesson[ANY_CALL]:  # It has a failure to cite.
            support[lesson] += 2 * chance
    usual = counts.failure_rate
    named = [term for term in traits.places if trait("term", term) in counts.named.of]
    signals = {
        **culprit_signals,
        **cause_signals,
        **situation_signals,
        **_trait_signals(counts, traits, untried_values),
        "neighbours_fail": logit(neighbours.failure_rate(usual)) - logit(usual),
        "near_a_failure": nearest[0][1] ** 3,
        "repeats_a_failure": max(repeated),
        "nearer_to_blame": max([0, *map(neighbours.margin, named)]),
    }
    return RiskScore(signals, support, neighbours, least_risk)


def _trait_signals(counts: Counts, traits: Traits, untried_values: dict[str, str]) -> dict[str, float]:
    worked, failed, families = counts.worked.of, counts.failed.of, traits.families

    def strongest(counter: Counter[str], members: frozenset[str]) -> float:
        # One success with the trait outweighs several errors that blamed it.
        return max(
            (counter[m] / (counter[m] + 3 * worked[m] + 0.7) for m in members & counter.keys()), default=0
        )

    usual = counts.failure_rate
    untried = [trait("untried", *item) for item in untried_values.items()]
    rates = [(failed[key] + 1.5 * usual) / (failed[key] + worked[key] + 1.5) for key in untried]
    return {
        "fix_changed_it": strongest(counts.changed.of, traits.everything),
        "fix_changed_its_shape": strongest(counts.changed.of, families["shape"]),
        "fix_changed_its_wording": strongest(counts.changed.of, families["pair"]),
        "error_named_its_argument": strongest(counts.named.of, families["form"] | families["shape"]),
        "error_named_its_term": strongest(counts.named.of, families["slot"]),
        "untried_values_fail": logit(max(rates, default=usual)) - logit(usual),
        "share_untried": len(counts.worked.unseen(families["value"])) / max(len(families["value"]), 1),
    }


def _share_repeated(counts: Counts, failure: Sequence[str], traits: Traits) -> float:
    """Of what a failure had and no success has, the share that this call has too."""
    suspects = counts.worked.unseen(failure)
    return len(traits.everything.intersection(suspects)) / max(len(suspects), 1)


def _is_singled_out(counts: Counts, traits: Traits, share_repeated: float) -> bool:
    """Whether a tool's only failure points at this call: by its error, its fix, or how successes differ."""
    if counts.worked.of[ANY_CALL] and share_repeated > 0.4:
        return True
    return any(member in counts.named.of or member in counts.changed.of for member in traits.everything)
