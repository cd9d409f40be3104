"""The time to import the package, in a new process."""

import os
import statistics
import subprocess
import sys

from .measuring import Settings, costs

_SCRIPT = "import time; start = time.perf_counter(); import {}; print(1000 * (time.perf_counter() - start))"


def run(settings: Settings) -> None:
    # Both are given cached bytecode, as an installed package has. The first round writes it.
    cached = os.environ | {"PYTHONPYCACHEPREFIX": str(settings.folder), "PYTHONDONTWRITEBYTECODE": ""}

    def timed(module: str) -> float:
        return float(subprocess.check_output([sys.executable, "-c", _SCRIPT.format(module)], env=cached))

    _, *rounds = ([timed("memoryforge_integrations"), timed("sqlalchemy")] for _ in range(16))
    costs("import, against SQLAlchemy's", *map(statistics.median, zip(*rounds, strict=True)), 2)
