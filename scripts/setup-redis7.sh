#!/bin/sh
# Put Redis 7.0 at .tools/redis7/bin/redis-server.
set -eu
cd "$(dirname "$0")/.."
. scripts/common.sh

is_7() { "$1" --version 2>/dev/null | grep -q ' v=7\.0\.'; }

is_7 .tools/redis7/bin/redis-server && exit
is_7 redis-server || { conda_install .tools/redis7 redis-server=7.0 && exit; } || apt_install redis-server || true
is_7 redis-server || {
    say "Could not get Redis 7.0. It comes from conda-forge, Debian 12 or Ubuntu 24.04."
    exit 1
}
# Debian's is a link to a program that goes by the name it is called with, so the name is kept.
mkdir -p .tools/redis7/bin
ln -sf "$(command -v redis-server)" .tools/redis7/bin/redis-server
