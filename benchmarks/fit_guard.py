"""Fit the guard's risk model to agent logs, and report each set with that set left out of the fit.

    python benchmarks/fit_guard.py LOG [LOG ...] [--write] [--shuffles N]

Each log is gzip JSON Lines of episodes (see docs/logs.md). Every call of an episode is judged from
earlier episodes alone, with one memory for each `env`. `--write` replaces the package's weights.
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
from memoryforge_integrations.core.experience.model.events import Status
from memoryforge_integrations.core.experience.risk import weights
from memoryforge_integrations.core.experience.risk.threshold import Calibration

Floats = NDArray[np.float64]

RIDGE = 0.002
SUCCESS_WEIGHT = 3  # Only the riskiest few calls are held, so the fit should be best among those.
SET_BALANCE = 0.6  # 0 weighs every call alike; 1 weighs every set alike.
RATES = (0.01, 0.02)
# What makes a failure a repeat, as the published figures define it. The guard never sees this.
DETAILS = re.compile(
    r"(?<!\w)'[^']*'|\"[^\"]*\"|\u2018[^\u2019]*\u2019|\S+@\S+|(?<!\w)\.?/\S+|[\w#.-]*\d[\w.:-]*"
)


@dataclass(frozen=True)
class Judged:
    env: str
    episode: int
    worked: bool
    repeat: bool
    certain: bool  # Held by a rule, whatever the weights.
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
    with MemoryForge(":memory:") as forge:
        for number, episode in enumerate(episodes):
            env, experience = episode["env"], forge.scope(episode["env"]).experience
            distinct = {
                json.dumps([s["tool"], s["args"], s["ok"]], sort_keys=True): s for s in episode["steps"]
            }
            for step in distinct.values():
                verdict = experience.check(step["tool"], step["args"], false_alarms=0)
                check = experience._service._checker._awaiting_outcome.get(
                    make_call(step["tool"], step["args"]).key
                )
                repeat = not step["ok"] and template(step) in known[env]
                judged.append(Judged(env, number, step["ok"], repeat, verdict.hold, check.signals))
            for step in distinct.values():
                result = {"output" if step["ok"] else "error": step["output"]}
                experience.record(step["tool"], step["args"], task=episode["task"], run=str(number), **result)
            known[env] |= {template(step) for step in distinct.values() if not step["ok"]}
    return judged


def fit(sets: list[list[Judged]]) -> tuple[float, dict[str, float]]:
    """Logistic regression of repeats against successes. No weight is negative: every signal means risk."""
    usable = [[call for call in calls if call.signals and (call.worked or call.repeat)] for calls in sets]
    names = sorted(usable[0][0].signals)
    raw = np.array([[call.signals[name] for name in names] for calls in usable for call in calls])
    failed = np.array([not call.worked for calls in usable for call in calls])
    say = np.concatenate([np.full(len(calls), len(calls) ** -SET_BALANCE) for calls in usable])
    say *= np.where(failed, 1, SUCCESS_WEIGHT)
    say /= say.sum()
    mean, spread = raw.mean(axis=0), raw.std(axis=0) + 1e-9
    scaled = (raw - mean) / spread
    intercept, slopes = 0.0, np.zeros(len(names))
    for _ in range(3000):
        error = say * (sigmoid(scaled @ slopes + intercept) - failed)
        intercept -= error.sum()
        slopes = np.maximum(slopes - (scaled.T @ error + 2 * RIDGE * slopes), 0)
    intercept += np.log(SUCCESS_WEIGHT) - slopes @ (mean / spread)
    return float(intercept), dict(zip(names, (slopes / spread).tolist(), strict=True))


def sigmoid(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-log_odds))


def score(replays: list[list[Judged]], model: tuple[float, dict[str, float]], false_alarms: float) -> str:
    """Repeats caught and false alarms, in percent, under the package's own calibration."""
    intercept, slopes = model
    counts: Counter[str] = Counter()
    for calls in replays:
        calibrations: defaultdict[str, Calibration] = defaultdict(Calibration)
        for (env, episode), steps in itertools.groupby(calls, key=lambda call: (call.env, call.episode)):
            threshold = calibrations[env].threshold(false_alarms)
            for index, call in enumerate(steps):
                risk = float(call.certain)
                if call.signals:
                    risk = sigmoid(
                        intercept + sum(slopes[name] * value for name, value in call.signals.items())
                    )
                kind = "good" if call.worked else "repeat" if call.repeat else "new"
                counts.update([kind, f"held {kind}"] if call.certain or risk > threshold else [kind])
                status = Status.WORKED if call.worked else Status.FAILED
                calibrations[env].put((episode, f"{index:06}"), status, risk)
    caught, alarms = (100 * counts[f"held {kind}"] / max(counts[kind], 1) for kind in ("repeat", "good"))
    return f"{caught:.1f} at {alarms:.2f}"


def write(model: tuple[float, dict[str, float]]) -> None:
    intercept, slopes = model
    lines = [f'"""{weights.__doc__}"""', "", f"INTERCEPT = {intercept:.3f}", "SIGNALS = {"]
    lines += [f'    "{name}": {slope:.3f},' for name, slope in slopes.items()]
    Path(weights.__file__).write_text("\n".join([*lines, "}", ""]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("logs", nargs="+", type=Path)
    parser.add_argument("--shuffles", type=int, default=2, help="orders to replay besides the file's own")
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
        for (name, each), rate in itertools.product(models.items(), RATES):
            in_order, overall = score(orders[:1], each, rate), score(orders, each, rate)
            print(
                f"{log.name}, {name}, false_alarms={rate}: {in_order} in file order, {overall} in all orders"
            )
    if options.write:
        write(model)


if __name__ == "__main__":
    main()
