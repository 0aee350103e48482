from contextlib import ExitStack

import pytest

from compat.suites.applications.environment import Environment


@pytest.fixture
def env(deployment):
    with ExitStack() as cleanup:
        yield Environment(deployment, cleanup)
