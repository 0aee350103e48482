"""Steps for tests of three servers in a `site`."""

import os

from faults.writers import assert_each_has, write_nodes
from harness import ensemble, wait_for
from harness.wire import Session

MEMBERS = (1, 2, 3)


def start_again(*servers):
    for server in servers:
        server.kill()
        server.start(ensemble.covey())


def stop(*servers):
    for server in servers:
        server.stop()


def by_role(site):
    """The leader, and then the others."""
    leader = site.server(site.leader())
    return [leader, *(server for server in site.servers.values() if server is not leader)]


def leave_one_behind(site, *settings):
    """Stops three servers after writes that the third lacks. Returns them, and all the names."""
    site.ensemble(*settings)
    leader, follower, stale = by_role(site)
    names = write_nodes(leader, 20)
    assert_each_has([stale], names)
    stale.stop()
    names += write_nodes(leader, 60)
    assert_each_has([follower], names)
    stop(follower, leader)
    return leader, follower, stale, names


def assert_all_serve(site, *numbers):
    value = os.urandom(8)
    for number in numbers:
        wait_for(site.server(number).mode)
    with Session(site.server(numbers[0]).address) as session:
        session.set("/", value)
    for number in numbers:
        with Session(site.server(number).address) as session:
            assert session.get("/") == value
