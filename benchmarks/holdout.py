"""How often the interval of `experience.stats()` covers a known effect, and claims one that is not there.

    python benchmarks/holdout.py [--seeds 10] [--runs 300] [--draws 1000]

First a scripted agent runs through the real guard, from an empty store. Then the estimator alone is given
harder traffic, and is looked at 20 times as the runs come in: a draw misses if any look does.
"""

import argparse
import random
import statistics
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np

from memoryforge_integrations import Guard, MemoryForge
from memoryforge_integrations.core.experience.stats.comparison import compare

CARELESS, OUTAGE, RATED, MOST_ORDERS = 0.4, 0.1, 0.5, 4
_LOOKS = 20


def simulate(forge: MemoryForge, seed: int, runs: int, heeds: float, holdout: float = 0.3) -> None:
    """A careless run gets every order wrong, unless it is told and heeds. An outage hits a whole run."""
    guard, chance = Guard(forge, holdout=holdout), random.Random(seed)
    for number in range(runs):
        careless, listens, is_down, is_rated = (chance.random() < p for p in (CARELESS, heeds, OUTAGE, RATED))
        run = guard.run("Export the orders", id=f"{seed}-{number}")
        is_told, failed = bool(run.advice()), False
        for _ in range(chance.randint(1, MOST_ORDERS)):
            wrong = careless and not (is_told and listens)
            args = {"order": chance.randrange(10**6), "format": "CSV" if wrong else "csv"}
            if run.check("export", args).hold and listens:
                is_told, args = True, args | {"format": "csv"}
            if is_down:
                run.record("export", args, ConnectionError("503 Service Unavailable"))
            elif args["format"] == "CSV":
                run.record("export", args, ValueError("format must be lowercase"))
                run.record("export", args | {"format": "csv"}, "exported")
            else:
                run.record("export", args, "exported")
            failed |= is_down or args["format"] == "CSV"
        if is_rated:
            run.finish(not is_down and not (failed and number % 2))


def true_effects(heeds: float) -> dict[str, float]:
    """Those of a guard that warns every run. What the real one misses counts against the interval."""
    spared = CARELESS * heeds * (1 - OUTAGE)
    return {
        "failed_runs": -spared,
        "failures": -spared * (1 + MOST_ORDERS) / 2,
        "worked": 0,
        "went_well": spared * RATED / 2,
        "went_wrong": -spared * RATED / 2,
    }


def through_the_guard(seeds: int, runs: int) -> None:
    for heeds in (0.8, 0.0):
        truth, covered, verdicts, found = true_effects(heeds), Counter[str](), Counter[str](), []
        for seed in range(seeds):
            with (
                tempfile.TemporaryDirectory() as folder,
                MemoryForge(Path(folder, "m.db"), embeddings=False) as forge,
            ):
                simulate(forge, seed + round(1000 * heeds), runs, heeds)
                comparison = forge.experience.stats().holdout
            assert comparison
            verdicts[comparison.verdict] += 1
            found.append(comparison.effects[1].difference)
            covered.update(e.name for e in comparison.effects if e.low <= truth[e.name] <= e.high)
        print(
            f"heeds {heeds}: failures a run {truth['failures']:+.3f}, estimated {statistics.mean(found):+.3f}"
        )
        print(f"  of {seeds} seeds, covered {dict(covered)}; verdicts {dict(verdicts)}", flush=True)


# Each gives the mean failures of runs at these times, from 0 to 1, and draws the failures of such runs.
Mean = Callable[[np.ndarray], np.ndarray]
Draw = Callable[[np.random.Generator, np.ndarray], np.ndarray]
_TRAFFIC: dict[str, tuple[Mean, Draw, tuple[float, float]]] = {
    "runs fail together": (
        lambda t: 0 * t + 1,
        lambda r, m: r.negative_binomial(0.3, 0.3 / (0.3 + m)),
        (0.1, 0.1),
    ),
    "rare failures": (lambda t: 0 * t + 0.01, lambda r, m: r.poisson(m), (0.1, 0.1)),
    "rare loops of 20": (lambda t: 0 * t + 0.4, lambda r, m: 20 * (r.random(len(m)) < m / 20), (0.1, 0.1)),
    "drift, holdout 50% to 5%": (lambda t: 2 - 1.9 * t, lambda r, m: r.poisson(m), (0.5, 0.05)),
}


def estimator_alone(draws: int, runs: int = 4000) -> None:
    time = np.linspace(0, 1, runs)
    for name, (mean, draw, shares) in _TRAFFIC.items():
        for cut in (0.0, 0.5):
            missed = missed_last = claimed = 0
            for seed in range(draws):
                generator, share = np.random.default_rng(seed), np.where(time < 0.5, *shares)
                held_out = generator.random(runs) < share
                failures = draw(generator, mean(time) * np.where(held_out, 1, 1 - cut))
                sums, misses, claims = defaultdict(Counter), [], []
                for part in np.split(np.arange(runs), _LOOKS):
                    for status, chosen in (("held_out", held_out[part]), ("guarded", ~held_out[part])):
                        own = failures[part][chosen]
                        totals = {
                            "failures": own.sum(),
                            "failures squared": own @ own,
                            "failed_runs": (own > 0).sum(),
                        }
                        sums[share[part[0]], status].update(totals, runs=len(own))
                    comparison = compare(sums)
                    if (
                        comparison
                        and comparison.effects
                        and (effect := comparison.effects[1]).low is not None
                    ):
                        misses.append(
                            not effect.low <= -cut * mean(time[: part[-1] + 1]).mean() <= effect.high
                        )
                        claims.append(comparison.verdict != "no clear difference")
                missed, missed_last, claimed = (
                    missed + any(misses),
                    missed_last + misses[-1],
                    claimed + any(claims),
                )
            print(
                f"{name}, failures cut by {cut:.0%}: covered at the end {1 - missed_last / draws:.1%}, "
                f"at every look {1 - missed / draws:.1%}; an effect claimed {claimed / draws:.1%}"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--draws", type=int, default=1000)
    options = parser.parse_args()
    if options.seeds:
        through_the_guard(options.seeds, options.runs)
    if options.draws:
        estimator_alone(options.draws)
