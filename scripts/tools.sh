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
umask 022
prefix=$PWD/.tools
# PostgreSQL refuses to run as root and cannot be moved, so it must be where the user "nobody" can enter.
if [ "$(id -u)" = 0 ] && ! .venv/bin/python -c \
    'import os, subprocess; subprocess.run(["test", "-x", os.getcwd()], user="nobody", check=True)' 2>/dev/null; then
    folder=$(mktemp -d /var/tmp/memoryforge-XXXXXX)
    chmod 755 "$folder"
    prefix=$folder/tools
    ln -s "$prefix" .tools
fi
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    'postgresql=18' 'pgvector=0.8' actionlint
sh scripts/pgbouncer.sh
