"""Steps that tests of three servers in a Deployment share."""

import os

from harness import ensemble, wait_for
from harness.formats import read_watermarks
from harness.wire import Session
from harness.writers import assert_each_has, write_nodes

MEMBERS = (1, 2, 3)


def restart(*servers):
    for server in servers:
        server.kill()
        server.start(ensemble.covey())


def stop(*servers):
    for server in servers:
        server.stop()


def wait_until_synced(server):
    """Waits until the server's own disk has all that it has applied.

    The other servers' disks are enough for a commit, so even a leader's may be behind.
    """
    applied = server.zxid()
    wait_for(lambda: read_watermarks(server.data).synced_zxid >= applied)


def leader_first(deployment):
    """Returns the servers, with the leader first."""
    leader = deployment.server(deployment.leader())
    return [leader, *(server for server in deployment.servers.values() if server is not leader)]


def leave_one_behind(deployment, *settings):
    """Starts three servers, makes writes that one of them misses, and stops them all.

    Returns the leader, the other server with all the writes, the stale server, and the names of the
    nodes that were written.
    """
    deployment.ensemble(*settings)
    leader, follower, stale = leader_first(deployment)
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
