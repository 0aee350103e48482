"""Runs a scenario that replaces files in /etc, in mount and network namespaces of its own.

A test calls `run_scenario`. That starts the scenario's module as a program, which then calls
`private_deployment`.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from harness.deployment import Deployment

UNSHARE = ["unshare", "--map-root-user", "--mount-proc", "--net", "--pid", "--kill-child"]


def run_scenario(module: str, directory: Path, *arguments: str) -> None:
    """Runs `python -m MODULE DIRECTORY ARGUMENTS...` in new namespaces."""
    if subprocess.run([*UNSHARE, "true"], check=False).returncode:
        pytest.skip("no namespace can be made here")
    command = [*UNSHARE, sys.executable, "-m", module, directory, *arguments]
    subprocess.run(command, cwd=Path(__file__).parents[1], check=True)


@contextmanager
def private_deployment(directory: str, etc: dict[str, str]) -> Iterator[Deployment]:
    """Brings up loopback, and replaces each file of /etc that `etc` names with its content."""
    assert os.getpid() == 1, "start this scenario with run_scenario(), which makes its namespaces"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with closing(Deployment(Path(directory))) as deployment:
        for name, content in etc.items():
            file = deployment.file(name, content)
            subprocess.run(["mount", "--bind", file, f"/etc/{name}"], check=True)
        yield deployment
