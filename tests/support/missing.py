"""Programs that some tests need, and what happens on a machine that lacks one."""

import os
from collections import Counter

import pytest

REMEDIES = {
    "PostgreSQL": "`sh scripts/tools.sh` installs it, where conda-forge has it for the platform.",
    "PgBouncer": "Put it on PATH. On Debian and Ubuntu, `sh scripts/pgbouncer.sh` needs no root.",
    "Chromium": "Put it or Chrome on PATH, name it in CHROMIUM, or run `sh scripts/chromium.sh`.",
    "LangGraph's server": "`make test-long` installs it.",
}


def skip_without(program):
    """In CI, where everything has to run, the test fails instead."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{_missing(program)} {REMEDIES[program]}")


def summary(skipped_reports):
    counts = Counter(
        program
        for report in skipped_reports
        for program in REMEDIES
        if _missing(program) in str(report.longrepr)
    )
    return [
        f"{_missing(program)} Tests skipped for that: {count}. {REMEDIES[program]}"
        for program, count in counts.items()
    ]


def _missing(program):
    return f"{program} is not installed."
