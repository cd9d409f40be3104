#!/bin/sh
# Installs the programs that the tests and checks run, from conda-forge and Debian, into .tools.
set -eu

if ! command -v micromamba >/dev/null; then
    cat >&2 <<'MESSAGE'
The tests need PostgreSQL with pgvector, which they install with micromamba, and micromamba is not
on PATH. It needs no root: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html
To test SQLite alone meanwhile: .venv/bin/pytest
MESSAGE
    exit 1
fi

echo "Installing PostgreSQL, pgvector and actionlint into .tools"
rm -rf .tools
micromamba create --yes --quiet --prefix "$PWD/.tools" --override-channels --channel conda-forge \
    'postgresql=18' 'pgvector=0.8' actionlint
sh scripts/pgbouncer.sh
