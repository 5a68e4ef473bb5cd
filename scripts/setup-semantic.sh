#!/bin/sh
# Add the `semantic` extra to .venv. Its lock leaves torch out, as Linux's default build brings gigabytes of CUDA.
set -eu
cd "$(dirname "$0")/.."
. scripts/common.sh

torch=torch==2.13.0
wanted=$({ echo "$torch" && cat requirements-semantic.lock; } | cksum)
[ "$(cat .venv/.semantic 2>/dev/null)" = "$wanted" ] && exit

pip_install() { .venv/bin/python -m pip install -qq --disable-pip-version-check "$@"; }

say "Installing a CPU build of torch and sentence-transformers (about 300 MB to download)"
# First wherever pip is set up to look, then PyTorch's own CPU index.
pip_install --constraint requirements-semantic.lock "$torch+cpu" 2>/dev/null ||
    .venv/bin/uv pip install --quiet --python .venv/bin/python --torch-backend cpu "$torch" || {
    say "No CPU build of torch could be installed."
    exit 1
}
pip_install --no-deps --requirement requirements-semantic.lock
echo "$wanted" >.venv/.semantic
