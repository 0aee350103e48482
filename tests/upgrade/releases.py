"""The `covey` command and the Python package of one release."""

import json
import subprocess
from dataclasses import dataclass


@dataclass(frozen=True)
class Release:
    command: str
    python: str

    def run(self, *arguments, status=0):
        """Runs the command, and checks its exit status unless that is None."""
        done = subprocess.run(
            [self.command, *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
        assert status in (None, done.returncode), f"status {done.returncode}: {done.stderr}"
        return done

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)
