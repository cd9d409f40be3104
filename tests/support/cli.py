"""Running the `memoryforge` command as a user does."""

import os
import subprocess
import sys
from pathlib import Path


def memoryforge(*arguments, cwd=None):
    command = [Path(sys.executable).with_name("memoryforge"), *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, env=os.environ | {"COLUMNS": "200"}, capture_output=True, text=True
    )
