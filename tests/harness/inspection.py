"""What `covey inspect` says of a stopped server."""

import json
import subprocess
from pathlib import Path


def inspect(data: Path, logs: Path) -> tuple[int, dict]:
    """The exit status, and the report."""
    command = ["covey", "inspect", data, "--log-dir", logs, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert done.stdout, f"status {done.returncode}: {done.stderr}"
    return done.returncode, json.loads(done.stdout)
