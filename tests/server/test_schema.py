"""Schemathesis sends what the OpenAPI document allows, and what it does not. EXAMPLES=200 is a long round."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

# Random names would find nothing but 404, so half of the calls go to things that exist.
CONFIG = """
[dictionaries]
id = { values = ["first", "copy"] }
session = { values = ["s"] }
ref = { values = ["r1", "r2"] }
scope = { values = ["default"] }

[parameters]
"path.id" = { dictionary = "id", probability = 0.5 }
"path.session" = { dictionary = "session", probability = 0.9 }
"path.ref" = { dictionary = "ref", probability = 0.5 }
"query.scope" = { dictionary = "scope", probability = 0.9 }
"""


def test_no_request_makes_the_server_fail_or_stray_from_its_document(address, token, memory, tmp_path):
    memory.ingest_many([{"text": "Mara keeps bees.", "id": id} for id in ("first", "copy")])
    desk = memory.desk("s")
    desk.put("A note.")
    desk.append({"role": "user", "content": "你好"})
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{address}/openapi.json"),
        *("--header", f"Authorization: Bearer {token}", "--checks", checks, "--phases", "fuzzing"),
        *("--seed", "1", "--max-examples", os.environ.get("EXAMPLES", "12")),
        *("--generation-database", "none", "--suppress-health-check", "all"),
    ]
    # The deletions come last, or they would leave the other routes nothing to work on.
    for methods in ("--exclude-method", "--include-method"):
        result = subprocess.run([*command, methods, "DELETE"], cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        print(result.stdout)
