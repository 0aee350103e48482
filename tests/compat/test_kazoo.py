"""Unmodified kazoo against three Covey servers."""

from contextlib import ExitStack
from queue import Queue

import pytest
from kazoo.client import KazooState
from kazoo.exceptions import BadVersionError, LockTimeout, NoAuthError, RolledBackError
from kazoo.security import make_digest_acl

from harness import wait_for
from harness.deployment import kazoo_client


@pytest.fixture
def connect(covey_servers):
    def connect(first=None):
        """Returns a client that tries the servers in order, beginning with `first`."""
        servers = sorted(covey_servers.servers, key=lambda server: server is not first)
        addresses = [server.address for server in servers]
        return cleanup.enter_context(kazoo_client(addresses, randomize_hosts=False))

    with ExitStack() as cleanup:
        yield connect


def test_nodes_and_transactions(connect):
    client = connect()
    assert client.create("/jobs/job-", b"a", sequence=True, makepath=True) == "/jobs/job-0000000000"
    assert client.set("/jobs/job-0000000000", b"bc", version=0).version == 1

    transaction = client.transaction()
    transaction.create("/jobs/other")
    transaction.check("/jobs/job-0000000000", 0)
    assert [type(result) for result in transaction.commit()] == [RolledBackError, BadVersionError]

    children, stat = client.get_children("/jobs", include_data=True)
    assert (children, stat.cversion) == (["job-0000000000"], 1)
    client.delete("/jobs", recursive=True)
    assert client.exists("/jobs") is None


def test_digest_acl(connect):
    client = connect()
    client.create("/secret", b"x", acl=[make_digest_acl("ann", "pw", all=True)])
    with pytest.raises(NoAuthError):
        client.get("/secret")
    client.add_auth("digest", "ann:pw")
    assert client.get("/secret")[0] == b"x"


def test_ephemeral_node_goes_with_its_session(covey_servers, connect):
    owner, watcher = (connect(server) for server in covey_servers.followers())
    owner.create("/worker", ephemeral=True)
    events = Queue()
    watcher.sync("/worker")
    assert watcher.exists("/worker", events.put).ephemeralOwner == owner.client_id[0]
    owner.stop()
    assert events.get(timeout=10).type == "DELETED"


@pytest.mark.parametrize("on_leader", [True, False])
def test_lock_and_data_watch_outlive_the_leader(covey_servers, connect, on_leader):
    leader, followers = covey_servers.leader(), covey_servers.followers()
    holder, rival = connect(leader if on_leader else followers[0]), connect(followers[1])
    session, states, values = holder.client_id[0], [], []
    holder.add_listener(states.append)
    holder.create("/config", b"old")
    holder.DataWatch("/config", lambda data, _: values.append(data))

    with holder.Lock("/lock", "holder"):
        leader.kill()
        rival.set("/config", b"new")
        wait_for(lambda: values[-1] == b"new")
        assert holder.client_id[0] == session
        assert rival.Lock("/lock").contenders() == ["holder"]
        with pytest.raises(LockTimeout):
            rival.Lock("/lock").acquire(timeout=0.2)

    assert rival.Lock("/lock").acquire(timeout=10)
    assert values == [b"old", b"new"]
    # A follower keeps its clients connected through the election.
    assert states == ([KazooState.SUSPENDED, KazooState.CONNECTED] if on_leader else [])
