#!/bin/sh
# setup-semantic.sh [VENV LOCK]: add the `semantic` extra to .venv, or another lock that needs torch to another.
# A lock leaves torch out, as Linux's default build brings gigabytes of CUDA.
set -eu
cd "$(dirname "$0")/.."
. scripts/common.sh

venv=${1:-.venv} lock=${2:-requirements-semantic.lock} torch=torch==2.13.0
wanted=$({ echo "$torch" && cat "$lock"; } | cksum)
[ "$(cat "$venv/.semantic" 2>/dev/null)" = "$wanted" ] && exit

say "Installing a CPU build of torch and sentence-transformers (about 300 MB to download)"
# First wherever pip is set up to look, then PyTorch's own CPU index.
"$venv/bin/python" -m pip install -qq --no-compile --constraint "$lock" "$torch+cpu" 2>/dev/null ||
    .venv/bin/uv pip install --quiet --python "$venv/bin/python" --torch-backend cpu "$torch" || {
    say "No CPU build of torch could be installed."
    exit 1
}
install_exactly "$venv" --requirement "$lock"
echo "$wanted" >"$venv/.semantic"
