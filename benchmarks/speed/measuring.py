"""Timing contenders in turns, and printing what was found."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import psutil

T = TypeVar("T")

_TURN = 10


@dataclass(frozen=True)
class Settings:
    folder: Path
    scale: float
    texts: list[Path]

    def rows(self, full: int) -> int:
        return max(int(full * self.scale), 1)


def timed(work: Callable[..., object], *arguments: Any, **options: Any) -> float:
    """Milliseconds."""
    start = time.perf_counter()
    work(*arguments, **options)
    return (time.perf_counter() - start) * 1000


def in_turns(contenders: Mapping[str, Callable[[T], object]], inputs: Iterable[T]) -> dict[str, float]:
    """Each contender's median time. They take turns of a few inputs, so that a change of load hits all."""
    inputs = list(inputs)
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for start in range(0, len(inputs), _TURN):
        for name, work in contenders.items():
            times[name] += [timed(work, each) for each in inputs[start : start + _TURN]]
    return {name: statistics.median(each) for name, each in times.items()}


def in_new_process(module: str, *arguments: object) -> Any:
    """What a module of this package prints as JSON."""
    command = [sys.executable, "-m", f"{__package__}.{module}", *map(str, arguments)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def resident_megabytes() -> float:
    return float(psutil.Process().memory_info().rss / 1e6)


def faster(what: str, ours: float, theirs: float, at_least: float | None, unit: str = "ms") -> None:
    report(what, f"{ours:,.2f} against {theirs:,.2f} {unit}", theirs / ours, at_least=at_least)


def costs(what: str, cost: float, base: float, at_most: float | None, unit: str = "ms") -> None:
    report(what, f"{cost:,.2f} against {base:,.2f} {unit}", cost / base, at_most=at_most)


def report(
    what: str, detail: str, figure: float, *, at_least: float | None = None, at_most: float | None = None
) -> None:
    verdict = ""
    if at_least is not None:
        verdict = f"at least {at_least:g}: {'met' if figure >= at_least else 'MISSED'}"
    elif at_most is not None:
        verdict = f"at most {at_most:g}: {'met' if figure <= at_most else 'MISSED'}"
    print(f"{what:62} {detail:34} {figure:9.3f}  {verdict}", flush=True)
