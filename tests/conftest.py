"""Options and fixtures of all the Python suites.

This file also puts its folder on the module path, so that every suite can import `harness`.
"""

from contextlib import closing

import pytest

from harness.deployment import Deployment
from harness.hosts import private_network
from harness.relay import Relays


def pytest_addoption(parser):
    parser.addoption("--programs", type=int, default=20, help="programs in the differential test")
    parser.addoption("--first-seed", type=int, default=0, help="the seed of the first of them")


@pytest.fixture
def deployment(tmp_path):
    with closing(Deployment(tmp_path)) as deployment:
        yield deployment


@pytest.fixture
def relays():
    with closing(Relays()) as opened:
        yield opened


@pytest.fixture
def network():
    with private_network() as hosts:
        yield hosts
