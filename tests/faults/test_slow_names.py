"""Clients and servers whose name server is slow, fails or never answers."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "scenario",
    [
        "attempts_share_a_lookup",
        "a_session_outlives_dns",
        "a_name_that_is_gone_is_forgotten",
        "errors_name_dns",
        "nothing_waits_for_a_lookup",
        "an_ensemble_forms",
    ],
)
def test_slow_names(scenario, tmp_path):
    unshare = ["unshare", "--map-root-user", "--mount-proc", "--net", "--pid", "--kill-child"]
    if subprocess.run([*unshare, "true"], check=False).returncode:
        pytest.skip("no namespace can be made here")
    command = [*unshare, sys.executable, "-m", "faults.slow_names", scenario, tmp_path]
    subprocess.run(command, cwd=Path(__file__).parents[1], check=True)
