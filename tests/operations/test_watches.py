"""A one-shot watch is not silent about a change that the tree no longer shows."""

import queue

import covey
from harness import wait_for
from harness.members import restart

READ_AGAIN = covey.EventType.READ_AGAIN


def test_a_restore_that_rolls_a_node_back_ends_its_watches(cli, deployment):
    servers = deployment.ensemble()
    events = queue.SimpleQueue()
    with covey.connect(servers[0].address) as client:
        client.create("/config", b"old")
        cli("backup", deployment.directory / "backup", "-s", servers[0].address)
        client.set("/config", b"new")
        client.create("/later")
        client.get("/config", watch=events.put)
        client.children("/", watch=events.put)
        for server in servers:
            server.kill()
        for server in servers:
            server.wipe()
            cli("restore", deployment.directory / "backup", server.data)
        restart(*servers)

        received = [events.get(timeout=30), events.get(timeout=30)]
        assert {(one.type, one.path) for one in received} == {
            (READ_AGAIN, "/config"),
            (READ_AGAIN, "/"),
        }
        assert client.get("/config").data == b"old"


def test_only_a_node_that_may_have_come_and_gone_ends_its_watch(deployment):
    away, other, _ = deployment.ensemble()
    events = queue.SimpleQueue()
    with covey.connect(away.address) as client, covey.connect(other.address) as writer:
        for parent in ("/busy", "/quiet"):
            client.create(parent)
            client.exists(f"{parent}/flag", watch=events.put)
        away.kill()
        writer.delete(writer.create("/busy/flag"))
        restart(away)
        wait_for(lambda: client.state is covey.State.CONNECTED)
        client.create("/quiet/flag")

        received = [events.get(timeout=30), events.get(timeout=30)]
        assert [(one.type, one.path) for one in received] == [
            (READ_AGAIN, "/busy/flag"),
            (covey.EventType.CREATED, "/quiet/flag"),
        ]
