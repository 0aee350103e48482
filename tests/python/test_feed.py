"""The change feed, a config's history and views' differences."""

import asyncio
import queue
import time

import pytest
from python_support import TIMEOUT, eventually, in_thread

import covey
from covey import EventType


def summary(batch):
    return [(change.type, change.path, change.data) for change in batch.changes]


def next_changes(feed):
    return eventually(lambda: summary(feed.poll(TIMEOUT)))


def test_a_feed_begins_with_the_branch_and_goes_on_with_each_transaction(client, connect):
    client.create("/orders/1", b"one", parents=True)
    feed = client.feed("/orders")
    state = feed.poll()
    assert summary(state) == [
        (EventType.CREATED, "/orders", b""),
        (EventType.CREATED, "/orders/1", b"one"),
    ]
    assert state.changes[0].stat == client.exists("/orders")

    client.create("/elsewhere")
    with client.transaction() as both:
        both.set("/orders/1", b"two")
        both.create("/orders/2")
    batch = feed.poll(TIMEOUT)
    assert summary(batch) == [
        (EventType.DATA_CHANGED, "/orders/1", b"two"),
        (EventType.CREATED, "/orders/2", b""),
    ]
    stat = client.exists("/orders/1")
    assert batch.changes[0].stat == stat
    assert batch[:3] == (stat.mzxid, stat.mtime, client.session_id)

    client.set_acl("/orders/2", [covey.Acl.anyone(covey.Permission.READ)])
    owner = connect()
    owner.create("/orders/3", ephemeral=True)
    owner.close()
    later = [
        [(EventType.ACL_CHANGED, "/orders/2", None)],
        [(EventType.CREATED, "/orders/3", b"")],
        [(EventType.DELETED, "/orders/3", None)],
    ]
    assert [next_changes(feed) for _ in later] == later
    resumed = connect().feed("/orders", since=batch.zxid)
    assert [next_changes(resumed) for _ in later] == later


def test_a_poll_that_finds_nothing_moves_the_cursor(client):
    feed = client.feed("/quiet")
    assert feed.poll().changes == ()
    client.create("/busy")
    idle = feed.poll(0.01)
    assert (idle.changes, idle.zxid >= client.exists("/busy").czxid) == ((), True)


def test_a_cursor_that_the_cluster_never_gave_is_refused(client):
    with pytest.raises(covey.HistoryTrimmed, match="does not have that zxid"):
        client.feed("/", since=2**62)
    with pytest.raises(covey.BadArguments, match="negative"):
        client.feed("/", since=-1)


def test_closing_ends_a_loop_that_waits(address):
    with covey.connect(address) as client:
        feed, other = client.feed("/a"), client.feed("/a")
        loops = [in_thread(list, each) for each in (feed, other)]
        time.sleep(0.1)
        feed.close()
        assert loops[0].result(TIMEOUT)[0].changes == ()
    assert loops[1].result(TIMEOUT)[0].changes == ()


def test_a_cancelled_task_loses_no_change(address):
    async def main():
        async with covey.aio.connect(address) as client, client.feed("/n") as feed:
            await feed.poll()
            await client.create("/n", b"0")
            seen = []
            for number in range(1, 200):
                waiting = asyncio.ensure_future(feed.poll())
                await client.set("/n", b"%d" % number)
                if not waiting.cancel():
                    seen += waiting.result().changes
                await asyncio.wait([waiting])
            async for batch in feed:
                seen += batch.changes
                if seen and seen[-1].data == b"199":
                    break
            return [int(change.data) for change in seen]

    assert asyncio.run(main()) == list(range(200))


def test_no_change_is_missed_while_each_server_is_killed_in_turn():
    writes = 3000
    with covey.LocalCluster(servers=3) as cluster:
        writer, reader = covey.connect(cluster.address), covey.connect(cluster.address)
        with writer, reader, reader.feed("/n") as feed:
            writer.create("/n", b"0")
            writing = in_thread(lambda: [writer.set("/n", b"%d" % n) for n in range(1, writes)])
            values = []
            for batch in feed:
                values += [int(change.data) for change in batch.changes]
                if batch.changes and len(values) % 500 == 0:
                    victim = cluster.servers[len(values) // 500 % 3]
                    cluster.kill(victim)
                    cluster.restart(victim)
                if len(values) == writes:
                    break
            writing.result(TIMEOUT)
    assert values == list(range(writes))


def test_a_config_lists_its_values_and_goes_back_to_one(client):
    client.create("/mail", b'{"port":  25}')
    config = client.config("/mail")
    config.set({"port": 26})
    client.set("/mail", b"broken")
    config.set({"port": 27})
    history = config.history()
    assert [(each.version, each.value["port"]) for each in history] == [(0, 25), (1, 26), (3, 27)]
    assert history[-1].zxid == client.exists("/mail").mzxid
    assert config.history(limit=1) == history[-1:]

    with pytest.raises(covey.Conflict):
        config.rollback(history[0].zxid, version=0)
    with pytest.raises(covey.BadArguments, match="not that of a revision"):
        config.rollback(history[-1].zxid + 1)
    with pytest.raises(covey.HistoryTrimmed):
        config.rollback(1)
    assert config.rollback(history[0].zxid) == config.value == {"port": 25}
    assert client.get("/mail").data == b'{"port":  25}'


def test_a_subtree_reports_each_transaction_as_one_difference(client):
    for name in ("kept", "changed", "removed"):
        client.create(f"/a/{name}", b"old", parents=True)
    diffs = queue.Queue()
    view = client.subtree("/a")
    view.on_diff(diffs.put)
    assert list(diffs.get(timeout=TIMEOUT).added) == ["/a", "/a/changed", "/a/kept", "/a/removed"]
    with client.transaction() as all_three:
        all_three.create("/a/added", b"new")
        all_three.set("/a/changed", b"new")
        all_three.delete("/a/removed")
    diff = diffs.get(timeout=TIMEOUT)
    assert {path: node.data for path, node in diff.added.items()} == {"/a/added": b"new"}
    assert [node.data for node in diff.changed["/a/changed"]] == [b"old", b"new"]
    assert (len(diff.changed), list(diff.removed)) == (1, ["/a/removed"])
    with pytest.raises(TypeError, match="branch"):
        client.node("/a").on_diff(print)
