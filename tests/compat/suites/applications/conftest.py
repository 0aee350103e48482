from contextlib import ExitStack

import pytest

from compat.suites.applications.stage import Stage


@pytest.fixture
def stage(deployment):
    with ExitStack() as cleanup:
        yield Stage(deployment, cleanup)
