"""The chance that one trait of a call brings one particular error, where no error says which."""

import math
from collections import Counter, defaultdict

from .counts import Counts, logistic
from .traits import ANY_CALL, Traits

_FAMILIES = ("form", "shape", "pair", "slot", "mark")
_PRIOR_LOG_ODDS = -4  # Of a call's many traits, few cause anything.


def weigh(counts: Counts, traits: Traits) -> tuple[dict[str, float], defaultdict[str, float]]:
    """The signals, and how strongly they point at each lesson."""
    worked, runs = counts.worked.of, counts.by_lesson.get(ANY_CALL, Counter())
    signals = {}
    lessons: defaultdict[str, float] = defaultdict(float)
    never_worked = 1
    for family in _FAMILIES:
        strongest = 0.0
        for member in traits.families[family] & counts.by_lesson.keys():
            successes = worked[member]
            for lesson, failures in counts.by_lesson[member].items():
                if successes > 3 * failures:
                    continue
                usual = (runs[lesson] + 0.5) / (runs[lesson] + worked[ANY_CALL] + 1)
                chance = _chance_as_cause(failures, successes, usual)
                strongest = max(strongest, chance)
                lessons[lesson] = max(lessons[lesson], chance)
                never_worked = max(never_worked, 0 if successes else failures)
        signals[f"cause_in_{family}"] = strongest
    return signals | {"never_worked": math.log(never_worked)}, lessons


def _chance_as_cause(failures: int, successes: int, usual: float) -> float:
    """The trait's failure rate, discounted by the chance that its record is a coincidence."""
    rate = (failures + 1) / (failures + successes + 1.5)
    if rate <= usual:
        return 0
    if_cause = _log_beta(failures + 2, successes + 0.5) - _log_beta(2, 0.5)
    # The first failure is no evidence: every trait of that call has it.
    if_coincidence = (failures - 1) * math.log(usual) + successes * math.log1p(-usual)
    return rate * logistic(if_cause - if_coincidence + _PRIOR_LOG_ODDS)


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
