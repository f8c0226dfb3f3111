"""Schemathesis makes requests from the API's description, and checks the answers against it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("schemathesis")

# A request that fits the schema may still name an unknown skill, so acceptance is not checked.
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance"
)


def test_every_answer_is_as_described(client, tmp_path):
    command = [
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{client.base_url}/openapi.json"),
        *("--checks", CHECKS, "--phases", "fuzzing", "--max-examples", "20"),
        *("--seed", "0", "--suppress-health-check", "all"),
    ]
    hooked = os.environ | {"SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("known_skills.py"))}
    done = subprocess.run(command, cwd=tmp_path, env=hooked, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Tested: 16" in done.stdout
