#!/bin/sh
# Install memdesk alone, far from the checkout, from its wheel and from its git URL. With an empty PATH each must
# fetch a server and run the README's example. Then the wheel does the main job.
set -eu
cd "$(dirname "$0")/.."
checkout=$PWD
PATH=$checkout/.venv/bin:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH MEMDESK_URL MEMDESK_BROKER_URL MEMDESK_SERVER_BINARY MEMDESK_FETCH_SERVER

python -m pip wheel -qq --no-deps --wheel-dir "$work" .
awk '/^```python$/ { inside = 1; next } inside && /^```$/ { exit } inside' README.md >"$work/example.py"
# The repository is made from the files as they are, so that it needs no history and no commit.
snapshot() { git --git-dir "$work/memdesk.git" --work-tree . -c user.name=check -c user.email=check@localhost "$@"; }
git -c init.defaultBranch=main init --quiet --bare "$work/memdesk.git"
snapshot add --all
snapshot commit --quiet --no-gpg-sign --no-verify --message "The checkout"
cd "$work"
python -m venv venv

# bare PROGRAM ARGUMENT...: run a program of the new environment, with no other to be found.
bare() {
    program=$work/venv/bin/$1
    shift
    PATH='' "$program" "$@"
}

run_example() {
    export MEMDESK_HOME="$work/$1"
    bare python example.py >printed.txt
    if [ "$(head -n 1 printed.txt)" != "<memory>" ] || ! grep -q "allergic to shellfish" printed.txt; then
        echo "The README's example printed:" && cat printed.txt && exit 1
    fi
    test -x "$MEMDESK_HOME/tools/valkey/bin/valkey-server"
    echo "The README's example runs from the $1."
}

# As constraints, the lock installs nothing that memdesk does not ask for itself.
venv/bin/pip install -qq --no-compile --constraint "$checkout/requirements.lock" "git+file://$work/memdesk.git"
run_example repository
venv/bin/pip install -qq --force-reinstall --no-deps memdesk-*.whl
venv/bin/pip check >/dev/null
run_example wheel

bare memdesk demo

cat >facts.txt <<'END'
Mira keeps bees on the roof.
Mira keeps bees on the roof.
Mira keeps  bees on the roof
Mira does not keep goats.
小林每周三去游泳。
小林每周三去游泳
END
bare memdesk import facts.txt

bare python - <<'END'
import sys
from pathlib import Path

import memdesk
from memdesk_workers.judge import adapter

assert memdesk.__file__.startswith(sys.prefix), memdesk.__file__
assert Path(memdesk.__file__).with_name("_frontends").joinpath("http/console/pages/overview.js").is_file()
assert adapter.FILE.is_file()
with memdesk.Memory() as memory:
    active = sorted(row.text for row in memory.rows())
    assert active == ["Mira does not keep goats.", "Mira keeps bees on the roof.", "小林每周三去游泳。"], active
    assert [hit.text for hit in memory.search("游泳")] == ["小林每周三去游泳。"]
    assert len(list(memory.rows(status=None))) == 6
print("The wheel does its main job.")
END
