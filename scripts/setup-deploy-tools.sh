#!/bin/sh
# Make sure of the programs that check deploy/: docker-compose, promtool and, on Linux, systemd-analyze.
# None of them needs a Docker engine or a running systemd.
set -eu
cd "$(dirname "$0")/.."
. scripts/common.sh
PATH=$PATH:$PWD/.tools/compose/bin:$PWD/.tools/promtool/bin

give_up() {
    say "Could not install $1. Put it on PATH and try again."
    exit 1
}

# Unpacked, because installing Debian's package would start a Prometheus server.
unpack_promtool() (
    has apt-get || return 1
    say "Unpacking promtool from the prometheus package into .tools/promtool"
    mkdir -p .tools/promtool/bin && cd .tools/promtool || return 1
    download() { apt-get download -qq -o APT::Sandbox::User="$(id -un)" prometheus; }
    download 2>/dev/null || { apt_update && download; } || return 1
    dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x -C bin --strip-components=3 ./usr/bin/promtool
    rm prometheus_*.deb
    [ -x bin/promtool ]
)

# Version 1, the Python program, cannot read the file.
compose_works() { "$@" config --help 2>/dev/null | grep -q -e --format; }

compose_works docker-compose || compose_works docker compose || conda_install .tools/compose docker-compose ||
    brew_install docker-compose || give_up docker-compose
has promtool || unpack_promtool || brew_install prometheus || give_up promtool
[ "$(uname)" != Linux ] || has systemd-analyze || apt_install systemd || give_up systemd-analyze
