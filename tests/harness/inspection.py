"""Runs `covey inspect` on a stopped server's directories."""

import json
import subprocess
from pathlib import Path


def inspect(data: Path, logs: Path) -> tuple[int, dict]:
    """Returns the exit status and the JSON report."""
    command = ["covey", "inspect", data, "--log-dir", logs, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert done.stdout, f"status {done.returncode}: {done.stderr}"
    return done.returncode, json.loads(done.stdout)
