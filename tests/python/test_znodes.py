"""The znode API, through the blocking and the asyncio client."""

import queue
import socket
import time

import pytest
from python_support import TIMEOUT, eventually

import covey
from covey import Acl, Event, EventType, Permission, State


def test_a_node_is_created_read_changed_and_deleted(client):
    assert client.create("/a", b"one") == "/a"
    data, stat = client.get("/a")
    assert (data, stat.version, stat.data_length, stat.ephemeral_owner) == (b"one", 0, 3, 0)
    assert stat.czxid == stat.mzxid == stat.pzxid > 0
    assert abs(stat.ctime / 1000 - time.time()) < 60

    changed = client.set("/a", b"three", version=0)
    assert (changed.version, changed.data_length) == (1, 5)
    assert client.exists("/a") == changed
    client.delete("/a", version=1)
    assert client.exists("/a") is None


def test_children_come_in_pages(client):
    for name in "dbeac":
        client.create(f"/p/{name}", parents=True)
    assert client.children_page("/p", limit=2) == ["a", "b"]
    assert client.children_page("/p", after="b", limit=2) == ["c", "d"]
    assert client.children_page("/p", after="d", limit=2) == ["e"]
    with pytest.raises(covey.BadArguments, match="at least one"):
        client.children_page("/p", limit=-1)


def test_a_listing_over_the_reply_limit_harms_nothing_and_comes_in_pages(connect):
    client = connect(max_reply_bytes=4096)
    session, names = client.session_id, [letter * 1000 for letter in "abcde"]
    for name in names:
        client.create(f"/{name}", ephemeral=True)
    with pytest.raises(covey.TooLarge, match="4096"):
        client.children("/")
    assert client.children_page("/", limit=3) + client.children_page("/", after=names[2]) == names
    assert client.session_id == session


def test_each_refusal_has_its_own_error(client):
    client.create("/a/b", ephemeral=True, parents=True)
    for error, call in [
        (covey.NoNode, lambda: client.get("/missing")),
        (covey.NoNode, lambda: client.create("/missing/child")),
        (covey.NodeExists, lambda: client.create("/a")),
        (covey.Conflict, lambda: client.set("/a", b"", version=7)),
        (covey.Conflict, lambda: client.delete("/a", version=7, recursive=True)),
        (covey.NotEmpty, lambda: client.delete("/a")),
        (covey.NoChildrenForEphemerals, lambda: client.create("/a/b/c")),
    ]:
        with pytest.raises(error, match=r"/a|/missing"):
            call()
    assert client.children("/a") == ["b"]


def test_kinds_of_node(client, connect):
    owner = connect()
    first = owner.create("/q/item-", sequential=True, ephemeral=True, parents=True)
    second = owner.create("/q/item-", sequential=True)
    assert (first, second) == ("/q/item-0000000000", "/q/item-0000000001")
    assert owner.ephemerals("/q") == [first]
    assert owner.get(first).stat.ephemeral_owner == owner.session_id
    assert owner.count_descendants("/") == 3
    owner.close()
    client.sync()
    assert client.children("/q") == ["item-0000000001"]


def test_recursive_delete_takes_only_its_branch(client):
    for path in ("/a/b/c", "/a/b/d", "/a/e", "/ab"):
        client.create(path, parents=True)
    client.delete("/a", recursive=True)
    assert client.children("/") == ["ab"]


def test_a_recursive_delete_that_is_refused_says_why(client):
    client.create("/a/kept/b", parents=True)
    for error, path, options in [
        (covey.Conflict, "/a", {"version": 7}),
        (covey.NoNode, "/missing", {}),
        (covey.BadArguments, "/", {}),
        (covey.BadArguments, "/a/", {}),
    ]:
        with pytest.raises(error):
            client.delete(path, recursive=True, **options)
    client.set_acl("/a/kept", [covey.Acl.anyone(covey.Permission.READ)])
    with pytest.raises(covey.NoAuth, match="/a/kept/b"):
        client.delete("/a", recursive=True)
    assert client.count_descendants("/a") == 2


def test_a_transaction_is_all_or_nothing(client):
    with client.transaction() as writes:
        writes.create("/a", b"1")
        writes.set("/a", b"2")
        writes.check("/a", version=1)
    path, stat, nothing = writes.results
    assert (path, stat.version, nothing) == ("/a", 1, None)

    failing = client.transaction()
    failing.delete("/a")
    failing.set("/missing", b"")
    with pytest.raises(covey.NoNode, match="/missing"):
        failing.commit()
    assert [node and node.data for node in client.get_many(["/a", "/missing"])] == [b"2", None]
    assert client.transaction().commit() == []


def test_a_one_shot_watch_fires_once(client):
    events = queue.SimpleQueue()
    assert client.exists("/a", watch=events.put) is None
    client.create("/a")
    client.get("/a", watch=events.put)
    client.children("/a", watch=events.put)
    client.set("/a", b"1")
    client.set("/a", b"2")
    client.create("/a/b")
    assert [events.get(timeout=TIMEOUT) for _ in range(3)] == [
        Event(EventType.CREATED, "/a"),
        Event(EventType.DATA_CHANGED, "/a"),
        Event(EventType.CHILDREN_CHANGED, "/a"),
    ]


def test_a_recursive_watch_lasts_until_it_is_closed(client):
    events = queue.SimpleQueue()
    with client.watch("/a", events.put, recursive=True):
        client.create("/a/b", parents=True)
        client.delete("/a/b")
        assert [events.get(timeout=TIMEOUT).path for _ in range(3)] == ["/a", "/a/b", "/a/b"]
    client.exists("/last", watch=events.put)
    client.create("/a/c")
    client.create("/last")
    assert events.get(timeout=TIMEOUT).path == "/last"


def test_a_failing_callback_is_logged_and_later_ones_run(client, caplog):
    events = queue.SimpleQueue()
    client.exists("/a", watch=lambda event: 1 / 0)
    client.exists("/b", watch=events.put)
    client.create("/a")
    client.create("/b")
    assert events.get(timeout=TIMEOUT).path == "/b"
    assert "ZeroDivisionError" in caplog.text


def test_acls_and_credentials(connect):
    acl = [Acl.digest("ann", "secret"), Acl.anyone(Permission.READ)]
    ann = connect(credentials=[("digest", "ann:secret")], default_acl=acl)
    ann.create("/a")
    assert ann.get_acl("/a") == acl
    assert ("digest", "ann") in ann.who_am_i()
    assert ann.set_acl("/a", acl[:1], version=0).aversion == 1

    stranger = connect()
    with pytest.raises(covey.NoAuth):
        stranger.get("/a")
    stranger.authenticate("digest", "ann:secret")
    assert stranger.get("/a").data == b""


def test_refused_credentials_fail_the_connect(connect):
    with pytest.raises(covey.AuthFailed):
        connect(credentials=[("no-such-scheme", "x")])


def test_bytes_and_text_cross_unchanged(client, address):
    from kazoo.client import KazooClient

    value = bytes(range(256)) + b"\xff\xfe\x00\xed\xa0\x80"
    client.create("/größe-日本", memoryview(value))
    config = client.config("/text", default="")
    config.set("\U0001f426\x00")
    stock = KazooClient(address)
    stock.start()
    try:
        stock.sync("/")
        assert stock.get("/größe-日本")[0] == value
        assert stock.get("/text")[0] == '"\U0001f426\\u0000"'.encode()
        stock.create("/back", value[::-1])
        stock.create("/null", None)
    finally:
        stock.stop()
        stock.close()
    client.sync()
    assert (client.get("/back").data, client.get("/null").data) == (value[::-1], b"")


def test_an_oversized_value_names_the_limit_and_harms_nothing(client):
    session = client.session_id
    with pytest.raises(covey.TooLarge, match=r"1048575 \(jute\.maxbuffer\)"):
        client.create("/big", bytes(1_100_000))
    value = bytes(range(250)) * 4000
    client.create("/big", value)
    assert (client.get("/big").data, client.session_id) == (value, session)


def test_an_unreachable_cluster_names_each_servers_failure(connect):
    with socket.socket() as refusing, socket.create_server(("127.0.0.1", 0)) as silent:
        refusing.bind(("127.0.0.1", 0))
        servers = [f"127.0.0.1:{one.getsockname()[1]}" for one in (refusing, silent)]
        with pytest.raises(covey.Unavailable) as caught:
            connect(",".join(servers), timeout=1, shuffle_servers=False)
    assert f"{servers[0]}: connection refused" in str(caught.value)
    assert f"{servers[1]}: " in str(caught.value)


def test_a_server_may_be_given_by_name(connect, cluster):
    server = cluster.servers[0].address.replace("127.0.0.1", "localhost")
    assert connect(server).server == server


def test_a_lost_reply_does_not_repeat_the_write(client, cluster):
    cluster.drop_next_reply(client.session_id)
    created = client.create("/item-", sequential=True)
    assert client.children("/") == [created[1:]]


def test_the_client_outlives_its_session_and_logs_it(client, cluster, caplog):
    states = []
    client.on_state(states.append)
    old = client.session_id
    cluster.expire(old)
    eventually(lambda: State.EXPIRED in states and states[-1] is State.CONNECTED)
    assert client.session_id not in (0, old)
    assert client.session_timeout == 10
    assert eventually(lambda: [line for line in caplog.records if line.name == "covey"])
    client.close()
    eventually(lambda: states[-1] is State.CLOSED)
