"""The time to import the package, in a new process."""

import statistics
import subprocess
import sys

from .measuring import Settings, costs

_SCRIPT = "import time; start = time.perf_counter(); import {}; print(1000 * (time.perf_counter() - start))"


def run(settings: Settings) -> None:
    rounds = [[_time(name) for name in ("memoryforge_integrations", "sqlalchemy")] for _ in range(9)]
    costs("import, against SQLAlchemy's", *map(statistics.median, zip(*rounds, strict=True)), 2)


def _time(module: str) -> float:
    return float(subprocess.check_output([sys.executable, "-c", _SCRIPT.format(module)]))
