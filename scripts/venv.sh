#!/bin/sh
# Creates .venv, or $VENV, and installs the package into it. The argument names the extras, as in "[dev]".
set -eu
venv=${VENV:-.venv}
constraints=${CONSTRAINTS:-constraints.txt}

for candidate in ${PYTHON:-} python3 python3.13 python3.12 python3.11 python; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        python=$candidate
        break
    fi
done
if [ -z "${python:-}" ]; then
    echo "MemoryForge needs Python 3.11 or newer. Install it, or name it: make PYTHON=/path/to/python" >&2
    exit 1
fi

if [ ! -x "$venv/bin/pip" ] && ! "$python" -m venv "$venv"; then
    echo "Python's venv module is missing. On Debian and Ubuntu: sudo apt-get install python3-venv" >&2
    exit 1
fi

echo "Installing MemoryForge into $venv"
# The pip that comes with Python 3.11 takes over twice as long to resolve these packages.
"$venv/bin/pip" install --quiet --constraint "$constraints" --upgrade pip
"$venv/bin/pip" install --quiet --constraint "$constraints" --editable ".${1:-}"
