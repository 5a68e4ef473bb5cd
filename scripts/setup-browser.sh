#!/bin/sh
# Make sure that there is a Chromium or Chrome for the console's tests.
set -eu
cd "$(dirname "$0")/.."
. scripts/common.sh

if [ -n "${CHROMIUM:-}" ]; then
    "$CHROMIUM" --version >/dev/null 2>&1 && exit
    say "CHROMIUM does not name a browser that runs."
    exit 1
fi

found() { .venv/bin/python -m tests.support.browser >/dev/null 2>&1; }

found && exit
# On Ubuntu the package only points to a snap, which does not run in a container.
apt_install chromium && found && exit
.venv/bin/playwright install --with-deps --no-shell chromium >&2 && found && exit
say "Could not install a browser. Put chromium or google-chrome on PATH, or set CHROMIUM to one, and try again."
exit 1
