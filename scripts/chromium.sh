#!/bin/sh
# Installs Debian's Chromium for the inspector's tests, unless there is a browser already.
set -eu

for name in "${CHROMIUM:-chromium}" chromium-browser google-chrome; do
    if command -v "$name" >/dev/null; then
        exit 0
    fi
done
if ! command -v apt-get >/dev/null; then
    echo "The inspector's tests need Chromium or Chrome. Put it on PATH, or name it in CHROMIUM." >&2
    exit 1
fi

echo "Installing Chromium"
[ "$(id -u)" = 0 ] && sudo= || sudo=sudo
$sudo apt-get update -qq
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium fonts-dejavu-core >/dev/null
