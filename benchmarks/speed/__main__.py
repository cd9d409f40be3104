"""Measure MemoryForge and its peers in turns, and print each ratio beside its target.

    make bench                                everything
    make bench ARGS="sqlite --scale 0.1"      one part, with a tenth of the rows

Targets are stated for the full sizes. Times are medians by the wall clock.
"""

import argparse
import importlib
import os
import platform
import tempfile
from pathlib import Path

from .measuring import Settings

PARTS = ("sqlite", "postgres", "guard", "load", "mcp_proxy", "growth", "tenants", "real", "imports")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every number of rows")
    parser.add_argument(
        "--texts", type=Path, nargs="*", default=[], help="for `real`: see benchmarks/recall.py"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}")
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, scale {arguments.scale:g}")
    for part in arguments.parts or PARTS:
        print(f"\n## {part}", flush=True)
        with tempfile.TemporaryDirectory(prefix="memoryforge-bench-") as folder:
            settings = Settings(Path(folder), arguments.scale, arguments.texts)
            importlib.import_module(f".{part}", __package__).run(settings)
        print(f"load average: {os.getloadavg()[0]:.1f}", flush=True)


if __name__ == "__main__":
    main()
