#!/bin/sh
# Unpacks the system's PgBouncer package into .tools/pgbouncer. It needs no root and installs nothing.
set -eu

if command -v pgbouncer >/dev/null || [ -x .tools/pgbouncer/usr/sbin/pgbouncer ]; then
    exit 0
fi
if ! command -v apt-get >/dev/null; then
    echo "PgBouncer is not on PATH, so its tests will be skipped. Install it to run them." >&2
    exit 0
fi

echo "Unpacking PgBouncer into .tools"
target="$PWD/.tools/pgbouncer"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch/lists/partial" "$scratch/cache" "$target"
cd "$scratch"

apt() {
    apt-get -qq -o Dir::State::Lists="$scratch/lists" -o Dir::Cache="$scratch/cache" \
        -o APT::Sandbox::User="$(id -un)" "$@"
}

apt update
# Of what an installation would add, only its own libraries: the rest is for running it as a service.
libraries=$(apt --simulate --no-install-recommends install pgbouncer |
    awk '$1 == "Inst" && $2 ~ /^lib(event|c-?ares)/ { print $2 }')
# shellcheck disable=SC2086
apt download pgbouncer $libraries
for package in ./*.deb; do
    dpkg-deb --extract "$package" "$target"
done
