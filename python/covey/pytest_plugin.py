"""The `covey_cluster` fixture, which pytest finds by itself once the package is installed."""

from __future__ import annotations

import contextlib
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from covey import Closed, LocalCluster


@pytest.fixture
def covey_cluster() -> Iterator[LocalCluster]:
    """Three real Covey servers on free loopback ports. A failed test shows their logs."""
    with LocalCluster(servers=3) as cluster:
        yield cluster


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if not report.failed:
        return
    for fixture in (getattr(item, "funcargs", None) or {}).values():
        if isinstance(fixture, LocalCluster):
            with contextlib.suppress(Closed):
                report.sections += [(f"Covey server {one.id}", one.log) for one in fixture.servers]
