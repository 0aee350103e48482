"""Raising the feature level rules out a downgrade, and the previous release is told so."""

import re

import pytest

from harness import wait_for
from harness.deployment import number_of
from harness.exit_status import DEGRADED
from harness.files import files_in


def levels(new, address):
    answer = new.json("features", "-s", address)
    return answer["level"], answer["newest"]


def assert_raise_is_refused_because_of(server, cluster, new):
    refusal = new.run("features", "raise", "--yes", "-s", cluster.leader().address, status=None)
    assert refusal.returncode != 0
    assert re.search(rf"\b[Ss]erver {number_of(server)}\b", refusal.stderr), refusal.stderr
    assert levels(new, cluster.leader().address) == (1, 2)


@pytest.fixture
def raised(bootstrap, old, new):
    """A cluster that began on the previous release, was upgraded, and had its level raised."""
    with bootstrap(old) as cluster:
        cluster.replace(cluster.servers, new)
        assert levels(new, cluster.address) == (1, 2)
        new.run("features", "raise", "--yes", "-s", cluster.address)
        wait_for(lambda: all(levels(new, each.address) == (2, 2) for each in cluster.servers))
        cluster.check()
        yield cluster


def test_a_new_cluster_begins_at_the_newest_level(bootstrap, new):
    with bootstrap(new) as cluster:
        assert levels(new, cluster.address) == (2, 2)


def test_it_is_not_raised_while_a_member_is_old_or_down(bootstrap, old, new):
    with bootstrap(old) as cluster:
        *others, last = cluster.servers
        cluster.replace(others, new)
        cluster.lead(others[0], new)
        assert_raise_is_refused_because_of(last, cluster, new)

        cluster.replace([last], new)
        last.stop()
        assert_raise_is_refused_because_of(last, cluster, new)

        # After a refused raise, a downgrade is still possible.
        cluster.start(last, old)
        cluster.replace(others, old)


def test_the_history_begins_at_the_raise_and_says_so(bootstrap, old, new):
    with bootstrap(old) as cluster:
        on_servers = ("-s", cluster.address)
        old.run("create", "/kept", "from before", *on_servers)
        cluster.replace(cluster.servers, new)
        assert "covey features raise" in new.run("history", "/", *on_servers, status=None).stderr

        new.run("features", "raise", "--yes", *on_servers)
        wait_for(lambda: all(levels(new, each.address) == (2, 2) for each in cluster.servers))
        new.run("rm", "/kept", *on_servers)
        history = new.run("history", "/kept", *on_servers)
        assert "when the cluster was upgraded" in history.stderr
        (deletion,) = history.stdout.splitlines()
        before = ("dump", "/kept", "--before", re.search("0x\\w+", deletion)[0], *on_servers)
        wait_for(lambda: "from before" in new.run(*before, status=None).stdout)


def test_going_back_is_refused_and_changes_nothing(raised, old, new):
    for server in [raised.leader(), *raised.followers()]:
        server.stop()
        before = files_in(server.data)
        raised.launch(server, old)
        assert server.process.wait(timeout=30) != 0
        server.kill()
        assert "format version 2" in server.output()
        assert files_in(server.data) == before

        raised.start(server, new)
        assert levels(new, server.address) == (2, 2)


def test_an_empty_server_of_the_previous_release_is_not_let_in(raised, old, new):
    server = raised.followers()[0]
    server.stop()
    server.wipe()
    raised.launch(server, old)
    refusal = "a peer speaks version 2 of the protocol"
    wait_for(lambda: refusal in server.output())
    assert server.mode() is None
    new.run("status", "-s", raised.leader().address, status=DEGRADED)

    server.stop()
    raised.start(server, new)
    assert levels(new, server.address) == (2, 2)
