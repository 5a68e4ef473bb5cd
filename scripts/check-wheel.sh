#!/bin/sh
# Build the wheel, install it alone in a new environment, and do the main job there, far from the checkout.
set -eu
cd "$(dirname "$0")/.."
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

.venv/bin/python -m pip wheel -qq --no-deps --wheel-dir "$work" .
.venv/bin/python -m venv "$work/venv"
cd "$work"
# As constraints, the lock installs nothing that the wheel does not ask for itself.
venv/bin/pip install -qq --constraint "$checkout/requirements.lock" memdesk-*.whl

unset PYTHONPATH MEMDESK_URL MEMDESK_BROKER_URL
export MEMDESK_HOME="$work/home" PATH="$PATH:$checkout/.tools/valkey/bin"

venv/bin/memdesk demo

cat >facts.txt <<'END'
Mira keeps bees on the roof.
Mira keeps bees on the roof.
Mira keeps  bees on the roof
Mira does not keep goats.
小林每周三去游泳。
小林每周三去游泳
END
venv/bin/memdesk import facts.txt

venv/bin/python - <<'END'
import sys
from pathlib import Path

import memdesk
from memdesk_workers.judge import adapter

assert memdesk.__file__.startswith(sys.prefix), memdesk.__file__
assert Path(memdesk.__file__).with_name("server").joinpath("console/pages/overview.js").is_file()
assert adapter.FILE.is_file()
with memdesk.Memory() as memory:
    active = sorted(row.text for row in memory.rows())
    assert active == ["Mira does not keep goats.", "Mira keeps bees on the roof.", "小林每周三去游泳。"], active
    assert [hit.text for hit in memory.search("游泳")] == ["小林每周三去游泳。"]
    assert len(list(memory.rows(status=None))) == 6
print("The wheel does its main job.")
END
