"""Fit the guard's risk model to agent logs, and report each set with that set left out of the fit.

    python benchmarks/fit_guard.py LOG [LOG ...] [--write] [--shuffles N]

Each log is gzip JSON Lines of episodes (see docs/logs.md). Each call is judged after the earlier
episodes and its own run's earlier calls, with one memory for each `env`.
`--write` replaces the package's weights.
"""

import argparse
import gzip
import itertools
import json
import random
import re
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.core.experience.calls.call import make_call
from memoryforge_integrations.core.experience.checking.verdict import DEFAULT_FALSE_ALARMS, HoldSettings
from memoryforge_integrations.core.experience.model.caller import Caller
from memoryforge_integrations.core.experience.model.events import Status
from memoryforge_integrations.core.experience.risk import weights
from memoryforge_integrations.core.experience.risk.threshold import Calibration
from memoryforge_integrations.core.experience.service import Service
from memoryforge_integrations.core.forge import handle_of

Floats = NDArray[np.float64]

RIDGE = 0.002
MAX_WEIGHT = 6  # A signal that is rare in these logs would get a weight that other logs cannot bear.
SUCCESS_WEIGHT = 3  # Only the riskiest few calls are held, so the fit should be best among those.
HOLD_ALL = HoldSettings(false_alarms=0.999)  # So that every call meets the exceptions to a hold.
# What makes a failure a repeat, as the published figures define it. The guard never sees this.
DETAILS = re.compile(
    r"(?<!\w)'[^']*'|\"[^\"]*\"|\u2018[^\u2019]*\u2019|\S+@\S+|(?<!\w)\.?/\S+|[\w#.-]*\d[\w.:-]*"
)


@dataclass(frozen=True)
class Judged:
    env: str
    worked: bool
    repeat: bool
    risk: float  # Without signals it is a rule's, whatever the weights.
    signals: dict[str, float] | None


def template(step: dict[str, Any]) -> tuple[str, str]:
    line = re.sub(r"try one of.*|near '.*", "", step["output"].strip().split("\n")[0])
    return step["tool"], DETAILS.sub("_", line)[:120]


def replay(job: tuple[Path, int]) -> list[Judged]:
    """The guard's signals for every call, in the file's order for seed 0 and shuffled otherwise."""
    path, seed = job
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        episodes = [json.loads(line) for line in lines]
    if seed:
        random.Random(seed).shuffle(episodes)
    judged, known = [], defaultdict(set)
    with MemoryForge(":memory:", embeddings=False) as forge:
        for number, episode in enumerate(episodes):
            env, scope = episode["env"], forge.scope(episode["env"])
            experience, service = scope.experience, Service(handle_of(scope))
            distinct: dict[str, dict[str, Any]] = {}
            for step in episode["steps"]:
                distinct.setdefault(
                    json.dumps([step["tool"], step["args"], step["ok"]], sort_keys=True), step
                )
            for step in distinct.values():
                call, caller = make_call(step["tool"], step["args"]), Caller(str(number))
                seen = service.check(call, caller, HOLD_ALL).assessment
                repeat = not step["ok"] and template(step) in known[env]
                judged.append(Judged(env, step["ok"], repeat, seen.risk, seen.signals))
                result = {"output" if step["ok"] else "error": step["output"]}
                experience.record(step["tool"], step["args"], task=episode["task"], run=caller.run, **result)
            known[env] |= {template(step) for step in distinct.values() if not step["ok"]}
    return judged


def fit(sets: list[list[Judged]]) -> tuple[float, dict[str, float]]:
    """Logistic regression of repeats against successes. No weight is negative: every signal means risk."""
    usable = [[call for call in calls if call.signals and (call.worked or call.repeat)] for calls in sets]
    names = sorted(usable[0][0].signals)
    raw = np.array([[call.signals[name] for name in names] for calls in usable for call in calls])
    failed = np.array([not call.worked for calls in usable for call in calls])
    say = np.concatenate([np.full(len(calls), 1 / len(calls)) for calls in usable])  # Each set counts alike.
    say *= np.where(failed, 1, SUCCESS_WEIGHT)
    say /= say.sum()
    mean, spread = raw.mean(axis=0), raw.std(axis=0) + 1e-9
    scaled = (raw - mean) / spread
    intercept, slopes = 0.0, np.zeros(len(names))
    for _ in range(1500):
        error = say * (sigmoid(scaled @ slopes + intercept) - failed)
        intercept -= 2 * error.sum()
        slopes = np.clip(slopes - 2 * (scaled.T @ error + 2 * RIDGE * slopes), 0, MAX_WEIGHT * spread)
    intercept += np.log(SUCCESS_WEIGHT) - slopes @ (mean / spread)
    return float(intercept), dict(zip(names, (slopes / spread).tolist(), strict=True))


def sigmoid(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-log_odds))


def score(replays: list[list[Judged]], model: tuple[float, dict[str, float]]) -> str:
    """Repeats caught and false alarms, in percent, under the package's own calibration."""
    intercept, slopes = model
    counts: Counter[str] = Counter()
    for calls in replays:
        calibrations: defaultdict[str, Calibration] = defaultdict(Calibration)
        for position, call in enumerate(calls):
            risk = call.risk
            if call.signals:
                risk = sigmoid(intercept + sum(slopes[name] * value for name, value in call.signals.items()))
            is_held = risk == 1 or calibrations[call.env].is_exceeded_by(risk, DEFAULT_FALSE_ALARMS)
            kind = "good" if call.worked else "repeat" if call.repeat else "new"
            counts.update([kind, f"held {kind}"] if is_held else [kind])
            if is_held:
                calibrations[call.env].put((position, "held"), Status.HELD, risk)
            calibrations[call.env].put((position, ""), Status.WORKED if call.worked else Status.FAILED, risk)
    caught, alarms = (100 * counts[f"held {kind}"] / max(counts[kind], 1) for kind in ("repeat", "good"))
    return f"{caught:.1f}% of repeats held, with {alarms:.2f}% false alarms"


def write(model: tuple[float, dict[str, float]]) -> None:
    intercept, slopes = model
    lines = [f'"""{weights.__doc__}"""', "", f"INTERCEPT = {intercept:.3f}", "SIGNALS = {"]
    lines += [f'    "{name}": {slope:.3f},' for name, slope in slopes.items()]
    Path(weights.__file__).write_text("\n".join([*lines, "}", ""]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("logs", nargs="+", type=Path)
    parser.add_argument("--shuffles", type=int, default=0, help="orders to replay besides the file's own")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    seeds = range(options.shuffles + 1)
    with ProcessPoolExecutor() as pool:
        replays = {log: list(pool.map(replay, [(log, seed) for seed in seeds])) for log in options.logs}
    pooled = {log: list(itertools.chain(*orders)) for log, orders in replays.items()}
    model = fit(list(pooled.values()))
    for log, orders in replays.items():
        models = {"fitted on all": model}
        if others := [calls for other, calls in pooled.items() if other != log]:
            models["left out"] = fit(others)
        for name, each in models.items():
            print(f"{log.name}, {name}: {score(orders, each)}")
    if options.write:
        write(model)


if __name__ == "__main__":
    main()
