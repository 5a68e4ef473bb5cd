#!/bin/sh
# test-lowest.sh [PYTEST ARGUMENT...]: run tests with each dependency at its lower bound in pyproject.toml.
# The environment is made anew in LOWEST_VENV.
set -eu
cd "$(dirname "$0")/.."
PATH=$PWD/.venv/bin:$PATH
venv=${LOWEST_VENV:-.tools/lowest}

uv venv --quiet --clear --python "$(command -v python)" "$venv"
compile() { uv pip compile --quiet --python "$venv/bin/python" "$@" >/dev/null; }
compile pyproject.toml --extra langgraph --extra openai --extra server --resolution lowest-direct --no-deps \
    --output-file "$venv/bounds.txt"

# All else keeps its locked version where it can, so that no new release changes the result.
cp requirements.lock "$venv/lowest.txt"
printf '%s\n' httpx hypothesis psutil pytest pytest-celery pytest-timeout pytest-xdist trustme |
    compile - pyproject.toml "$venv/bounds.txt" --output-file "$venv/lowest.txt"
uv pip install --quiet --python "$venv/bin/python" --requirement "$venv/lowest.txt" --editable .

"$venv/bin/python" -m pytest "$@"
