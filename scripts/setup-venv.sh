#!/bin/sh
# Make sure that .venv holds the locked dependencies and this checkout.
set -eu
cd "$(dirname "$0")/.."
. scripts/common.sh

# The folder counts too: a virtual environment does not survive a move.
wanted=$({ pwd -P && cat pyproject.toml requirements.lock; } | cksum)
[ -x .venv/bin/python ] && [ "$(cat .venv/.installed 2>/dev/null)" = "$wanted" ] && exit

# Debian's Python lacks ensurepip until python3-venv is installed.
suits() { "$1" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; }

find_python() {
    for python in python3 python3.14 python3.13 python3.12 python3.11 .tools/python/bin/python3; do
        suits "$python" && return
    done
    return 1
}

choose_python() {
    if [ -n "${PYTHON:-}" ]; then
        python=$PYTHON
        suits "$python"
        return
    fi
    find_python && return
    conda_install .tools/python python=3.12 && find_python && return
    apt_install python3 python3-venv && find_python && return
    brew_install python@3.12 && find_python
}

if ! .venv/bin/pip --version >/dev/null 2>&1 || ! grep -qF "$(pwd -P)/.venv" .venv/bin/pip; then
    choose_python || {
        say "memdesk needs Python 3.11 or newer, with venv. Install it, or name it: make PYTHON=/path/to/python3"
        exit 1
    }
    say "Creating .venv with $("$python" --version)"
    "$python" -m venv --clear .venv
fi

say "Installing the locked dependencies"
.venv/bin/python -m pip install -qq --disable-pip-version-check "$(grep '^uv==' requirements.lock)"
install_exactly .venv --requirement requirements.lock --editable .
echo "$wanted" >.venv/.installed
