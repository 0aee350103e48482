"""Applications do not notice when servers go."""

import os
import signal
from contextlib import contextmanager

import pytest

import covey
from harness import wait_for
from harness.deployment import kazoo_client
from harness.load import repeating


def counter(client, path, **options):
    """Returns an action that fails if a write is lost or happens twice, or a read goes back."""
    client.create(path)

    def count(times):
        client.set(path, b"", version=times, **options)
        assert client.get(path)[1].version == times + 1

    return count


def stop(server, how):
    os.kill(server.pid, how)
    if how != signal.SIGSTOP:
        wait_for(lambda: not server.pid)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=lambda how: how.name)
def test_a_rolling_restart_gives_no_error_and_loses_no_hold(how):
    with covey.LocalCluster(servers=3) as cluster:
        clients = [cluster.client(server) for server in cluster.servers]
        sessions = [client.session_id for client in clients]
        holds = [client.lock(f"/lock-{client.session_id}") for client in clients]
        counters = [
            counter(client, f"/count-{hold.token}", fence=hold)
            for client, hold in zip(clients, holds, strict=True)
        ]
        contender = cluster.client()
        actions = [*counters, lambda _: contender.lock("/busy").release()]
        with repeating(*actions, calls_per_wait=10) as wait_for_more:
            leader, followers = cluster.leader(), cluster.followers()
            # The leader goes last, then first.
            for server in [*followers, leader, leader, *followers]:
                stop(server, how)
                wait_for_more()
                cluster.restart(server)
        assert [client.session_id for client in clients] == sessions
        for hold in holds:
            hold.release()  # This raises if the hold was ever lost.


@pytest.mark.parametrize(
    "how", [signal.SIGTERM, signal.SIGKILL, signal.SIGSTOP], ids=lambda how: how.name
)
def test_a_stock_client_of_a_surviving_server_is_never_disconnected(how):
    changes = []

    @contextmanager
    def stock_client(server):
        with kazoo_client(server.address) as client:
            client.add_listener(changes.append)
            try:
                yield client
            finally:
                client.remove_listener(changes.append)

    with covey.LocalCluster(servers=3) as cluster:
        for turn in range(2):
            leader, (one, other) = cluster.leader(), cluster.followers()
            with stock_client(one) as first, stock_client(other) as second:
                counters = counter(first, f"/first-{turn}"), counter(second, f"/second-{turn}")
                with repeating(*counters, calls_per_wait=10) as wait_for_more:
                    stop(leader, how)
                    wait_for_more()
                    cluster.restart(leader)
                    wait_for_more()
    assert changes == []
