"""Covey's counter beside Curator's DistributedAtomicLong, and beside kazoo's Counter."""

from kazoo.client import KazooClient


def test_a_counter_is_shared_with_curator(start_actor):
    ours, curator = start_actor("c"), start_actor("curator")
    assert curator.ask("add", "/n", -(2**31)) == [b"-2147483648"]
    assert ours.ask("add", "/n", 2**31 - 1) == [b"-1"]
    for _ in range(100):
        ours.send("add", "/n", 1)
        curator.send("add", "/n", 1)
    values = [int(*actor.receive()) for actor in (ours, curator) for _ in range(100)]
    assert sorted(values) == list(range(200))


def test_kazoos_counter_is_refused_and_left_alone(start_actor, covey_cluster):
    ours, kazoo = start_actor("c"), KazooClient(covey_cluster.address)
    kazoo.start()
    try:
        # The second has as many digits as a counter has bytes.
        for value in (7, 12_345_678):
            theirs = kazoo.Counter(f"/n{value}")
            theirs += value
            assert ours.ask("count", f"/n{value}") == [b"!bad_arguments"]
            assert ours.ask("add", f"/n{value}", 1) == [b"!bad_arguments"]
            assert theirs.value == value
    finally:
        kazoo.stop()
        kazoo.close()
