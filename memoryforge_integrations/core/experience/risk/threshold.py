"""The risk above which a call is held, from the namespace's own recent calls."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ..model.events import Status
from .window import Order, Window

WINDOWS = {Status.WORKED: 1000, Status.FAILED: 1000, Status.HELD: 200}

_REFERENCE_RATE = 0.02
_MARGIN = 0.75  # Risks rise as more is learned, so the next calls score higher than the last ones did.
_EARLY_CAUTION = 2
_CAUTION_HALVES_AT = 150  # Successes.
_PRIOR_FAILURES, _PRIOR_SUCCESSES = 5, 4


class Calibration:
    def __init__(
        self, stored: Mapping[Status, Sequence[tuple[int, str, float | None]]] | None = None
    ) -> None:
        """`stored` has the position, id and risk of each status's newest events."""
        self._risks = {
            status: Window(size, (((at, id), risk or 0.0) for at, id, risk in (stored or {}).get(status, ())))
            for status, size in WINDOWS.items()
        }
        self._thresholds: dict[float, float] = {}

    @property
    def bytes(self) -> int:
        return 260 * sum(map(len, self._risks.values()))

    def ids(self) -> Iterator[str]:
        return (id for window in self._risks.values() for id in window.ids())

    def put(self, order: Order, status: Status, risk: float | None) -> None:
        """Note the risk that a call was given before it ran, or the new status of such a call."""
        self._thresholds.clear()
        for window in self._risks.values():
            window.remove(order)
        if status in self._risks:
            self._risks[status].add(order, risk or 0.0)

    def is_exceeded_by(self, risk: float, false_alarms: float) -> bool:
        # Most calls are under the floor, which takes no sorting.
        return false_alarms > 0 and risk > self._floor(false_alarms) and risk > self.threshold(false_alarms)

    def threshold(self, false_alarms: float) -> float:
        if false_alarms == 0:
            return 1
        if false_alarms not in self._thresholds:
            self._thresholds[false_alarms] = max(self._quantile(false_alarms), self._floor(false_alarms))
        return self._thresholds[false_alarms]

    def _quantile(self, false_alarms: float) -> float:
        """The lowest threshold that would have held no more than that share of the recent successes."""
        worked, held = self._risks[Status.WORKED], self._risks[Status.HELD]
        # A held call's outcome is not seen. Were it left out, each hold would lower the threshold further.
        # One that then ran after all has an outcome with the same risk, and must not count twice.
        holds, successes = Counter(held.since(self._start)), Counter(worked)
        not_run = holds - successes - Counter(self._risks[Status.FAILED])
        unseen = [(risk, 1 - risk) for risk in not_run.elements()]
        allowance = _MARGIN * false_alarms * len(worked)
        # Held calls that then worked were false alarms. Any more than chance explains are made up for.
        allowance -= max((holds & successes).total() - allowance - 2 * math.sqrt(allowance), 0)
        for risk, weight in sorted([(risk, 1.0) for risk in worked if risk] + unseen, reverse=True):
            allowance -= weight
            if allowance < 0:
                return risk
        return 0

    def _floor(self, false_alarms: float) -> float:
        """A quantile of few successes says little, so the odds of failure must also beat the usual odds."""
        successes = len(self._risks[Status.WORKED])
        failures = self._risks[Status.FAILED].count_since(self._start)
        usual_odds = (failures + _PRIOR_FAILURES) / (successes + _PRIOR_SUCCESSES)
        caution = 1 + _EARLY_CAUTION * _CAUTION_HALVES_AT / (_CAUTION_HALVES_AT + successes)
        odds = usual_odds * caution * _REFERENCE_RATE / false_alarms
        return odds / (1 + odds)

    @property
    def _start(self) -> Order:
        worked = self._risks[Status.WORKED]
        return worked.oldest if len(worked) == worked.size else (0, "")
