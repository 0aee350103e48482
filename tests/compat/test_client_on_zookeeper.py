"""Covey's client and recipes against three servers of Apache ZooKeeper."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from uuid import uuid4

import pytest

import covey
from harness import wait_for


@pytest.fixture
def connect(zookeeper_servers):
    """Yields a function that connects a client. All its clients share a new chroot."""
    root = f"/{uuid4()}"
    with ExitStack() as stack:
        stack.enter_context(covey.connect(zookeeper_servers.address)).create(root)
        for server in zookeeper_servers.servers:
            with covey.connect(server.address) as client:
                wait_for(lambda client=client: client.exists(root))
        yield lambda: stack.enter_context(covey.connect(zookeeper_servers.address + root))


def test_nodes(connect):
    client = connect()
    job = client.create("/jobs/job-", b"a", sequential=True, parents=True)
    assert job == "/jobs/job-0000000000"
    assert client.set(job, b"bc", version=0).version == 1
    with pytest.raises(covey.Conflict):
        client.set(job, b"stale", version=0)
    assert client.get(job).data == b"bc"
    assert client.children("/jobs") == ["job-0000000000"]
    client.delete("/jobs", recursive=True)
    with pytest.raises(covey.NoNode):
        client.get(job)


def test_a_feed_and_a_configs_history_fail_and_say_why(connect):
    client = connect()
    for read in (lambda: client.feed("/"), client.config("/config", default={}).history):
        with pytest.raises(covey.Unimplemented, match="Apache ZooKeeper has none"):
            read()


def test_lock_excludes_and_tokens_rise(connect):
    connect().create("/counter", b"0")

    def add(client):
        turns = []
        for _ in range(10):
            with client.lock("/lock", timeout=30) as hold:
                value = int(client.get("/counter").data)
                client.set("/counter", b"%d" % (value + 1), fence=hold)
                turns.append((hold.token, value))
        return turns

    with ThreadPoolExecutor(4) as pool:
        turns = [turn for each in pool.map(add, [connect() for _ in range(4)]) for turn in each]
    assert [value for _, value in sorted(turns)] == list(range(40))


def test_registry_and_config_follow_changes(connect):
    publisher, reader = connect(), connect()
    settings = reader.config("/config/mail", default={"batch": 10})
    peers = reader.registry.watch("mail")
    assert (settings.value, peers.value) == ({"batch": 10}, ())

    publisher.config("/config/mail", default={}).set({"batch": 50})
    wait_for(lambda: settings.value == {"batch": 50})
    with publisher.registry.register("mail", address="127.0.0.1", port=8080):
        assert [peer.port for peer in wait_for(lambda: peers.value)] == [8080]
    wait_for(lambda: not peers.value)


def test_a_hold_and_a_view_outlive_the_leader(zookeeper_servers, connect):
    holder, rival = connect(), connect()
    settings = rival.config("/config", default=1)
    with holder.lock("/lock", timeout=10) as hold:
        zookeeper_servers.leader().kill()
        zookeeper_servers.start()
        holder.create("/config", b"2", fence=hold)
        wait_for(lambda: settings.value == 2)
        with pytest.raises(covey.Timeout), rival.lock("/lock", timeout=0.2):
            pass
    with rival.lock("/lock", timeout=10) as next_hold:
        assert next_hold.token > hold.token
