"""Time that jumps ahead instead of being slept through, shared by a test and its subprocesses.

`python -m tests.support.hurried FILE ARGUMENTS...` runs the `memoryforge` command on such a clock.
"""

import sys
import time
from datetime import UTC, datetime, timedelta

import numpy as np

from memoryforge_integrations.core.util import clock


class HurriedTime:
    def __init__(self, path):
        self.path = path
        self._skipped = np.memmap(path, dtype=np.float64, mode="r+" if path.exists() else "w+", shape=(1,))

    @property
    def skipped(self):
        return float(self._skipped[0])

    def sleep(self, seconds):
        self._skipped[0] += seconds

    def now(self):
        return datetime.now(UTC) + timedelta(seconds=self.skipped)

    def install(self, set_attribute):
        set_attribute(clock, "now", self.now)
        set_attribute(time, "sleep", self.sleep)


if __name__ == "__main__":
    from pathlib import Path

    from memoryforge_integrations.cli import main

    HurriedTime(Path(sys.argv.pop(1))).install(setattr)
    main()
