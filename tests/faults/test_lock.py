"""Processes add to a counter with a plain read and an unconditional write, while leaders die."""

import subprocess
import sys
from contextlib import ExitStack

import covey
from faults import count
from harness import wait_for

WORKERS, TIMES = 8, 200
WRITES = WORKERS * TIMES
WRITES_BETWEEN_KILLS = 100


def count_while_leaders_die(mode):
    """Returns the counter's value, and how many leaders were killed before the last write."""
    with covey.LocalCluster(servers=3) as cluster, ExitStack() as stack:
        client = cluster.client()
        client.create("/counter", b"0")
        command = [sys.executable, count.__file__, cluster.address, str(TIMES), mode]
        workers = [stack.enter_context(subprocess.Popen(command)) for _ in range(WORKERS)]
        for worker in workers:
            stack.callback(worker.kill)

        def writes():
            assert not any(worker.poll() for worker in workers), "a worker failed"
            return client.get("/counter").stat.version

        kills = 0
        while (due := writes() + WRITES_BETWEEN_KILLS) < WRITES:
            wait_for(lambda due=due: writes() >= due)
            leader = cluster.leader()
            cluster.kill(leader)
            kills += writes() < WRITES
            cluster.restart(leader)

        assert [worker.wait(60) for worker in workers] == [0] * WORKERS
        client.sync()
        assert writes() == WRITES  # Each write happened once.
        return int(client.get("/counter").data), kills


def test_the_total_is_exact_under_the_lock():
    total, kills = count_while_leaders_die("locked")
    assert total == WRITES
    assert kills >= 3


def test_the_total_is_wrong_without_the_lock():
    total, _ = count_while_leaders_die("unlocked")
    assert total < WRITES
