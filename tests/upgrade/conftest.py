import os
import shutil
import sys
from pathlib import Path

import pytest

from upgrade.cluster import Cluster
from upgrade.releases import Release


@pytest.fixture(scope="session")
def releases():
    venv = os.environ.get("PREVIOUS_VENV")
    if not venv:
        pytest.exit("PREVIOUS_VENV must name the previous release's venv: run `make test-upgrade`")
    programs = Path(venv).absolute() / "bin"
    return {
        "old": Release(str(programs / "covey"), str(programs / "python")),
        "new": Release(shutil.which("covey"), sys.executable),
    }


@pytest.fixture
def old(releases):
    return releases["old"]


@pytest.fixture
def new(releases):
    return releases["new"]


@pytest.fixture
def bootstrap(releases, tmp_path):
    """`with bootstrap(old, "key=value") as cluster` starts a new cluster with that release."""
    return lambda first_release, *settings: Cluster(
        tmp_path / "cluster", first_release, releases, settings
    )
