from contextlib import ExitStack

import pytest

from compat.suites.applications.stage import Stage


@pytest.fixture
def stage(site):
    with ExitStack() as cleanup:
        yield Stage(site, cleanup)
