"""Steps for tests of three servers in a `deployment`."""

import os

from harness import ensemble, wait_for
from harness.wire import Session
from harness.writers import assert_each_has, write_nodes

MEMBERS = (1, 2, 3)


def start_again(*servers):
    for server in servers:
        server.kill()
        server.start(ensemble.covey())


def stop(*servers):
    for server in servers:
        server.stop()


def by_role(deployment):
    """The leader, and then the others."""
    leader = deployment.server(deployment.leader())
    return [leader, *(server for server in deployment.servers.values() if server is not leader)]


def leave_one_behind(deployment, *settings):
    """Stops three servers after writes that the third lacks. Returns them, and all the names."""
    deployment.ensemble(*settings)
    leader, follower, stale = by_role(deployment)
    names = write_nodes(leader, 20)
    assert_each_has([stale], names)
    stale.stop()
    names += write_nodes(leader, 60)
    assert_each_has([follower], names)
    stop(follower, leader)
    return leader, follower, stale, names


def assert_all_serve(deployment, *numbers):
    value = os.urandom(8)
    for number in numbers:
        wait_for(deployment.server(number).mode)
    with Session(deployment.server(numbers[0]).address) as session:
        session.set("/", value)
    for number in numbers:
        with Session(deployment.server(number).address) as session:
            assert session.get("/") == value
