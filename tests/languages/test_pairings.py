"""Each pairing with Curator and kazoo that docs/recipes.md claims."""

import itertools

import pytest

from harness import wait_for

LONG = 30_000
# An actor that has not answered by then is waiting. A slow machine can only hide a fault.
MOMENT = 0.15

LOCK, SHARED, LEAD = ("lock",), ("shared-lock",), ("lead", "name")
EXCLUSIVE_PAIRS = {
    "curator": [
        *itertools.product([LOCK], [("mutex",), ("write-lock",), ("read-lock",), ("selector",)]),
        *itertools.product([SHARED], [("mutex",), ("write-lock",)]),
        *itertools.product([LEAD], [("latch",), ("selector",)]),
        (("semaphore", 1), ("semaphore", 1)),
    ],
    "kazoo": [
        *itertools.product([LOCK], [("lock",), ("write-lock",), ("read-lock",)]),
        *itertools.product([SHARED], [("lock",), ("write-lock",)]),
        (LEAD, ("election",)),
    ],
}


@pytest.fixture
def client(covey_cluster):
    return covey_cluster.client()


@pytest.fixture
def new_path(client):
    """kazoo cannot cope with a parent that comes and goes."""
    return lambda: client.create("/shared-", sequential=True)


def ask_for(actor, recipe, path):
    command, *arguments = recipe
    actor.send(command, path, *arguments, LONG)


def succeeds(actor):
    return not any(word.startswith(b"!") for word in actor.receive())


@pytest.mark.parametrize("library", EXCLUSIVE_PAIRS)
def test_each_waits_for_the_other(library, start_actor, client, new_path):
    actors = start_actor("c"), start_actor(library)
    for pair in EXCLUSIVE_PAIRS[library]:
        for (first, held), (second, wanted) in itertools.permutations(
            zip(actors, pair, strict=True)
        ):
            path = new_path()
            ask_for(first, held, path)
            assert succeeds(first)
            client.sync()
            nodes = client.count_descendants(path)
            ask_for(second, wanted, path)
            wait_for(lambda path=path, nodes=nodes: client.count_descendants(path) > nodes)
            assert not second.has_answered(MOMENT), f"{wanted} was granted beside {held}"
            assert first.ask("unlock") == []
            assert succeeds(second)
            assert second.ask("unlock") == []


def test_readers_share_with_curators_and_join_kazoos(start_actor, new_path):
    ours, curator, kazoo = (
        (start_actor("c"), SHARED),
        (start_actor("curator"), ("read-lock",)),
        (start_actor("kazoo"), ("read-lock",)),
    )
    for readers in [(ours, curator), (curator, ours), (kazoo, ours)]:
        path = new_path()
        for actor, recipe in readers:
            ask_for(actor, recipe, path)
            assert succeeds(actor)
        for actor, _ in readers:
            assert actor.ask("unlock") == []


@pytest.mark.parametrize("library", ["curator", "kazoo"])
def test_nobody_leaves_a_mixed_barrier_early(library, start_actor, new_path):
    members = [start_actor("c"), start_actor("c"), start_actor(library), start_actor(library)]
    # The names are random, so each order of leaving may meet another order of names.
    for *early, last in itertools.permutations(members):
        path = new_path()
        for member in members:
            member.send("enter", path, len(members), LONG)
        assert all(succeeds(member) for member in members)
        for member in early:
            member.send("leave")
            assert not member.has_answered(MOMENT / 10)
        assert not early[0].has_answered(MOMENT)
        assert not any(member.has_answered(0) for member in early)
        last.send("leave")
        assert all(succeeds(member) for member in members)


def test_a_group_is_shared_with_curator(start_actor, new_path):
    ours, theirs, path = start_actor("c"), start_actor("curator"), new_path()
    ours.ask("join-group", path, "ann", "1")
    theirs.ask("join-group", path, "bob", "2")
    wait_for(lambda: ours.ask("view") == theirs.ask("view") == b"ann 1 bob 2".split())
    theirs.ask("leave-group")
    wait_for(lambda: ours.ask("view") == b"ann 1".split())
