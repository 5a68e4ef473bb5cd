#!/bin/sh
# Make sure that there is a Redis or Valkey server, version 7.0 or newer.
set -eu
cd "$(dirname "$0")/.."
. scripts/common.sh

works() { "$1" --version 2>/dev/null | grep -Eq ' v=([7-9]|[1-9][0-9]+)\.'; }

found() { works valkey-server || works redis-server || works .tools/valkey/bin/valkey-server; }

if [ -n "${MEMDESK_SERVER_BINARY:-}" ]; then
    works "$MEMDESK_SERVER_BINARY" && exit
    say "MEMDESK_SERVER_BINARY is not a Redis or Valkey server of version 7.0 or newer."
    exit 1
fi

found && exit
conda_install .tools/valkey valkey-server && found && exit
apt_install redis-server && found && exit
brew_install valkey && found && exit
say "Could not install a server. Put valkey-server or redis-server, 7.0 or newer, on PATH and try again."
exit 1
