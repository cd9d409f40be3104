#!/bin/sh
# Installs the programs that the tests and checks run, from conda-forge and Debian, into .tools.
# What cannot be installed is left out: the tests that need it are skipped, and say so.
set -eu

echo "Installing PostgreSQL, pgvector and actionlint into .tools"
umask 022
if [ ! -d .tools ]; then
    rm -f .tools  # A link to a folder that has gone.
    # PostgreSQL refuses to run as root and cannot be moved, so it must be where the user "nobody" can enter.
    if [ "$(id -u)" = 0 ] && ! .venv/bin/python -c \
        'import os, subprocess; subprocess.run(["test", "-x", os.getcwd()], user="nobody", check=True)' 2>/dev/null; then
        folder=$(mktemp -d /var/tmp/memoryforge-XXXXXX)
        chmod 755 "$folder"
        ln -s "$folder" .tools
    else
        mkdir .tools
    fi
fi

sh scripts/pgbouncer.sh || echo "PgBouncer could not be unpacked. Going on without it." >&2
if .venv/bin/python scripts/conda_forge.py "$(cd .tools && pwd -P)" 'postgresql=18 pgvector=0.8' actionlint; then
    touch .tools/.installed
else
    echo "Going on without what is missing. The next run will try again." >&2
fi
