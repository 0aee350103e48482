"""Applications do not notice when servers go."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from threading import Event

import pytest
from kazoo.client import KazooClient

import covey
from harness import wait_for


@contextmanager
def repeating(*actions):
    """Runs each on a thread of its own, and fails on any error. Yields a wait for more of each."""
    counts, ending = [0] * len(actions), Event()

    def repeat(number):
        while not ending.is_set():
            actions[number](counts[number])
            counts[number] += 1

    def wait_for_more():
        for number, job in enumerate(jobs):
            target = counts[number] + 10
            wait_for(lambda n=number, t=target, j=job: counts[n] >= t or (j.done() and j.result()))

    with ThreadPoolExecutor(len(actions)) as pool:
        jobs = [pool.submit(repeat, number) for number in range(len(actions))]
        try:
            wait_for_more()
            yield wait_for_more
        finally:
            ending.set()
        for job in jobs:
            job.result()


def counter(client, path, **options):
    """An action that fails if a write is lost or happens twice, or if a read goes back."""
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
        with repeating(*counters, lambda _: contender.lock("/busy").release()) as wait_for_more:
            leader, followers = cluster.leader(), cluster.followers()
            for server in [*followers, leader, leader, *followers]:  # The leader last, then first.
                stop(server, how)
                wait_for_more()
                cluster.restart(server)
        assert [client.session_id for client in clients] == sessions
        for hold in holds:
            hold.release()  # Raises if it was ever lost.


@pytest.mark.parametrize(
    "how", [signal.SIGTERM, signal.SIGKILL, signal.SIGSTOP], ids=lambda how: how.name
)
def test_a_stock_client_of_a_surviving_server_is_never_disconnected(how):
    changes = []

    @contextmanager
    def stock_client(server):
        with closing(KazooClient(server.address)) as client:
            client.start()
            client.add_listener(changes.append)
            try:
                yield client
            finally:
                client.remove_listener(changes.append)
                client.stop()

    with covey.LocalCluster(servers=3) as cluster:
        for turn in range(2):
            leader, (one, other) = cluster.leader(), cluster.followers()
            with stock_client(one) as first, stock_client(other) as second:
                counters = counter(first, f"/first-{turn}"), counter(second, f"/second-{turn}")
                with repeating(*counters) as wait_for_more:
                    stop(leader, how)
                    wait_for_more()
                    cluster.restart(leader)
                    wait_for_more()
    assert changes == []
