"""Comparing a holdout's two groups.

Every measure is a mean over runs. Runs are what is drawn at random, a run's calls fail together, and a hold
changes how many calls there are. A run's group is independent of all that was learned before it, so the
difference is the effect of guarding a run with the memory as it then stood, whichever group taught it.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...display.tables import Rows
from ..model.events import Status
from .results import Comparison, Effect

# By a holdout and a group: the sums, over its runs, of each measure and of its square.
Sums = Mapping[tuple[float, str], Mapping[str, int]]

MIN_RUNS = 30  # In each group.
_MIN_RATED = 20
_ALPHA = 0.05
_TIGHTEST_AT = 200  # Runs in the smaller group.


class _Measure(NamedTuple):
    name: str
    label: str
    is_share: bool
    more_is_better: bool


# Feedback is a share of all runs, since the guard may change who gives any.
_FEEDBACK = (
    _Measure("went_well", "Runs reported good", True, True),
    _Measure("went_wrong", "Runs reported bad", True, False),
)
_MEASURES = (
    _Measure("failed_runs", "Runs with a failed call", True, False),
    _Measure("failures", "Failed calls a run", False, False),
    _Measure("worked", "Working calls a run", False, True),
    *_FEEDBACK,
)


class _Mean(NamedTuple):
    value: float
    variance: float  # Of one run.
    size: float  # The number of runs or, if their weights differ, what they are worth.


def compare(sums: Sums) -> Comparison | None:
    if not sums:
        return None
    # With every run held out, there was nothing at that time to compare them with.
    sums = {key: each for key, each in sums.items() if 0 < key[0] < 1}

    def total(name: str, *groups: Status) -> int:
        return sum(each.get(name, 0) for (_, group), each in sums.items() if not groups or group in groups)

    guarded, held_out = total("runs", Status.GUARDED), total("runs", Status.HELD_OUT)
    rated, has_runs = total("went_well") + total("went_wrong"), min(guarded, held_out) >= MIN_RUNS
    effects = Rows(
        _effect(sums, each, has_runs and (each not in _FEEDBACK or rated >= _MIN_RATED))
        for each in (_MEASURES if guarded and held_out else ())
    )
    verdict, summary = _verdict(effects)
    if not has_runs:
        verdict = "too little data"
        summary = (
            f"Too little data: {guarded:,} guarded and {held_out:,} held-out runs. Each needs {MIN_RUNS}."
        )
    elif rated < _MIN_RATED:
        summary += " There is too little feedback to tell whether whole runs went better."
    if told := total("told", Status.HELD_OUT):
        summary += (
            f" Advice or holds reached {told:,} of the held-out runs, which hides part of any difference."
            " Give each of the agent's adapters the same holdout."
        )
    return Comparison(guarded, held_out, rated, verdict, summary, effects)


def _effect(sums: Sums, measure: _Measure, has_enough: bool) -> Effect:
    guarded, held_out = groups = _mean(sums, Status.GUARDED, measure), _mean(sums, Status.HELD_OUT, measure)
    difference = guarded.value - held_out.value
    known = measure.name, measure.label, measure.is_share, guarded.value, held_out.value, difference
    if not has_enough:
        return Effect(*known, None, None, "too little data")
    # A small group may not have met its rare bad runs yet. So it is given at least the variance of both
    # groups together, and that of one run more which differs by 1.
    pooled = sum(each.variance * each.size for each in groups) / sum(each.size for each in groups)
    error = math.sqrt(sum((max(each.variance, pooled) + 1 / each.size) / each.size for each in groups))
    margin = error * _standard_errors(min(each.size for each in groups))
    low, high = difference - margin, difference + margin
    if measure.is_share:
        low, high = max(low, -1), min(high, 1)
    if low <= 0 <= high:
        return Effect(*known, low, high, "no clear difference")
    return Effect(*known, low, high, "better" if (low > 0) == measure.more_is_better else "worse")


def _mean(sums: Sums, group: Status, measure: _Measure) -> _Mean:
    """A run weighs the inverse of its group's share, so both groups cover the same times if that changed."""
    weighted = [
        (1 / (share if group is Status.HELD_OUT else 1 - share), each)
        for (share, status), each in sums.items()
        if status == group
    ]

    def total(name: str, power: int) -> float:
        return math.fsum(weight**power * each.get(name, 0) for weight, each in weighted)

    name, squared = measure.name, measure.name if measure.is_share else f"{measure.name} squared"
    mean = total(name, 1) / total("runs", 1)
    variance = (total(squared, 2) - 2 * mean * total(name, 2)) / total("runs", 2) + mean**2
    return _Mean(mean, max(variance, 0), total("runs", 1) ** 2 / total("runs", 2))


def _standard_errors(runs: float) -> float:
    """Half the width of a normal-mixture confidence sequence: about 3, where a single look would take 1.96.

    People look at these figures daily, and a fixed interval would sooner or later show an effect of nothing.
    """
    information = 8.2 * runs / _TIGHTEST_AT  # At 8.2 the result is least.
    return math.sqrt((1 + 1 / information) * math.log((1 + information) / _ALPHA**2))


def _verdict(effects: list[Effect]) -> tuple[Any, str]:
    better, worse = ({e.name for e in effects if e.finding == finding} for finding in ("better", "worse"))
    # More calls are no gain. Fewer may mean that holds stop the work, unless feedback says otherwise.
    better.discard("worked")
    if better & {each.name for each in _FEEDBACK} or not better:
        worse.discard("worked")
    found = ", ".join(
        f"{'more' if each.difference > 0 else 'fewer'} {each.label.lower()}"
        for each in effects
        if each.finding in ("better", "worse")
    )
    if not better and not worse:
        aside = f" With the guard: {found}." if found else ""
        return "no clear difference", f"No clear difference in failures or feedback so far.{aside}"
    verdict = "mixed" if better and worse else "helps" if better else "hurts"
    opening = "The result is mixed" if verdict == "mixed" else f"Memory {verdict}"
    return verdict, f"{opening}. With the guard: {found}."
