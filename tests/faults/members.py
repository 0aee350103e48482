"""Steps for tests of three servers in a `site`."""

import os

from harness import ensemble, wait_for
from harness.wire import Session

MEMBERS = (1, 2, 3)


def start_again(server):
    server.kill()
    server.start(ensemble.covey())


def assert_all_serve(site, *numbers):
    value = os.urandom(8)
    for number in numbers:
        wait_for(site.server(number).mode)
    with Session(site.server(numbers[0]).address) as session:
        session.set("/", value)
    for number in numbers:
        with Session(site.server(number).address) as session:
            assert session.get("/") == value
