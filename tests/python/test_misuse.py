"""Misuse raises an error that names the fault, and the client goes on working."""

import pytest

import covey


@pytest.mark.parametrize(
    "path", ["", "a", "/a/", "/a//b", "/a/..", "/a\0b", "/\U0001f426", "/\ud800"]
)
def test_an_illegal_path_is_refused_everywhere(client, path):
    for call in (client.get, client.create, client.delete, client.lock, client.subtree):
        with pytest.raises(covey.BadArguments):
            call(path)
    assert client.children("/") == []


def test_bad_arguments(client, connect):
    foreign = connect().lock("/lock")
    for error, cause, call in [
        (TypeError, "expected bytes, not str", lambda: client.create("/a", "text")),
        (TypeError, "expected bytes, not NoneType", lambda: client.set("/a", None)),
        (TypeError, "expected a str, not int", lambda: client.get(5)),
        (TypeError, "callback", lambda: client.get("/", watch=True)),
        (TypeError, "Hold", lambda: client.create("/a", fence=foreign.token)),
        (TypeError, "Acl", lambda: client.create("/a", acl=covey.Acl.anyone())),
        (TypeError, "timeout", lambda: client.lock("/a", timeout="5")),
        (TypeError, "list of paths", lambda: client.get_many("/a")),
        (TypeError, "set", lambda: client.config("/a", set[int], default=[])),
        (ValueError, "hold of the client", lambda: client.create("/a", fence=foreign)),
        (ValueError, "empty", lambda: client.create("/a", acl=[])),
        (ValueError, "timeout", lambda: foreign.lost.wait(float("nan"))),
        (ValueError, "permits", lambda: client.semaphore("/a", 0)),
        (ValueError, "parties", lambda: client.barrier("/a", -1)),
        (ValueError, "container", lambda: client.create("/a", container=True, ephemeral=True)),
        (ValueError, "ttl", lambda: client.create("/a", ttl=0)),
        (ValueError, "version", lambda: client.delete("/lock", version=2**40)),
        (ValueError, "port", lambda: client.registry.register("a", address="h", port=70000)),
        (ValueError, "name", lambda: client.registry.watch("a/b")),
        (ValueError, "not a server", lambda: connect("db1:port")),
        (ValueError, "NUL", lambda: connect("db1\0")),
        (ValueError, "session", lambda: connect(session_timeout=0)),
        (ValueError, "max_reply_bytes", lambda: connect(max_reply_bytes="many")),
        (TypeError, "sesion_timeout", lambda: connect(sesion_timeout=5)),
        (TypeError, "pairs", lambda: connect(credentials=("digest", "ann:secret"))),
    ]:
        with pytest.raises(error, match=cause):
            call()
    client.sync()
    assert client.children("/") == ["lock"]


def test_everything_after_close(client):
    hold, config = client.lock("/lock"), client.config("/config", default=1)
    barrier, writes = client.barrier("/barrier", 1), client.transaction()
    registration = client.registry.register("a", address="h", port=1)
    watch = client.watch("/", print)
    client.close()
    client.close()

    reads = "get exists children get_acl ephemerals count_descendants subtree config"
    for name in f"{reads} create delete lock".split():
        with pytest.raises(covey.Closed):
            getattr(client, name)("/a")
    for call in (client.sync, client.who_am_i, writes.commit, barrier.leave, lambda: config.set(2)):
        with pytest.raises(covey.Closed):
            call()
    for call in (hold.check, hold.release):
        with pytest.raises(covey.LockLost):
            call()
    assert hold.lost.wait()
    assert (config.value, config.stale, list(config.changes())) == (1, True, [1])
    assert (client.state, client.session_id, client.server) == (covey.State.CLOSED, 0, None)
    for harmless in (hold.release, barrier.withdraw, registration.close, watch.close, config.close):
        harmless()
        harmless()


def test_misusing_a_cluster(cluster):
    for call in (
        lambda: cluster.kill(0),
        lambda: cluster.restart(4),
        lambda: cluster.partition(["1"]),
        lambda: cluster.expire(0),
        lambda: covey.LocalCluster(servers=0),
        lambda: covey.LocalCluster(servers=-1),
        lambda: covey.LocalCluster(settings={"tickTime": "soon"}),
        lambda: covey.LocalCluster(settings={"clientPort": 2181}),
    ):
        with pytest.raises(covey.BadArguments):
            call()
    assert all(server.pid for server in cluster.servers)


def test_the_blocking_client_refuses_an_async_callback(address):
    async def callback(_):
        pass

    with covey.connect(address) as client:
        for subscribe in (
            client.on_state,
            client.subtree("/").on_change,
            lambda callback: client.watch("/", callback),
            lambda callback: client.exists("/", watch=callback),
        ):
            with pytest.raises(TypeError, match=r"use covey\.aio\.connect"):
                subscribe(callback)
