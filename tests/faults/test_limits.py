"""The stated limits admit what is within them, and refuse the rest without harm."""

from contextlib import ExitStack

import pytest

import covey
from harness import wait_for
from harness.usage import metric
from harness.wire import MAX_REQUEST_BYTES, OPEN_ACL, Op, Session, encode

BAD_ARGUMENTS, INVALID_ACL = -8, -114
EPHEMERAL_SEQUENTIAL = 3


@pytest.fixture(scope="module")
def cluster():
    """The cluster accepts larger requests than by default, so that other limits are met first."""
    settings = {"jute.maxbuffer": 4 * 2**20, "electionTimeoutMs": 60_000}
    with covey.LocalCluster(servers=3, settings=settings) as started:
        yield started


@pytest.fixture
def ask(cluster):
    """Yields a function that returns a follower's error code. The connection must stay open."""
    with Session(cluster.followers()[0].address) as session:

        def error_of(request):
            session.send_frames([request])
            return session.read_reply().error

        yield error_of
        session.set("/", b"still served")


def create(path, acl=OPEN_ACL):
    return encode(1, Op.CREATE, path, b"", acl, 0)


def multi(kind, operation, count):
    return encode(1, kind) + operation * count + encode(-1, True, -1)


def test_path_depth(cluster, ask):
    client, deepest = cluster.client(), "/d" * 1000
    client.create(deepest, parents=True)
    assert ask(create(deepest + "/d")) == BAD_ARGUMENTS
    with pytest.raises(covey.BadArguments, match="at most 1,000 names deep"):
        client.create(deepest + "/d")


def test_path_length(cluster, ask):
    longest = "/".ljust(65_536, "p")
    assert ask(create(longest)) == 0
    assert ask(create(longest + "p")) == BAD_ARGUMENTS
    with pytest.raises(covey.BadArguments, match="at most 65,536 bytes"):
        cluster.client().create(longest + "p")


def test_operations_in_a_multi(ask):
    check = encode(Op.CHECK, False, -1, "/", -1)
    assert ask(multi(Op.MULTI, check, 100_000)) == 0
    assert ask(multi(Op.MULTI, check, 100_001)) == BAD_ARGUMENTS


def test_bytes_of_a_multi_read(cluster, ask):
    cluster.client().create("/megabyte", bytes(2**20 - 100))
    assert ask(encode(1, Op.SYNC, "/")) == 0
    read = encode(Op.GET_DATA, False, -1, "/megabyte", False)
    assert ask(multi(Op.MULTI_READ, read, 64)) == 0
    assert ask(multi(Op.MULTI_READ, read, 65)) == BAD_ARGUMENTS


def test_entries_in_an_acl(ask):
    entries = [(31, "ip", f"10.0.{n // 256}.{n % 256}") for n in range(1001)]
    assert ask(create("/acl", entries)) == INVALID_ACL
    assert ask(create("/acl", entries[1:])) == 0


def test_bytes_in_an_acl(ask):
    assert ask(create("/long-acl", [(31, "digest", "user:".ljust(66_000, "x"))])) == INVALID_ACL
    assert ask(create("/long-acl", [(31, "digest", "user:".ljust(65_000, "x"))])) == 0


def test_ephemeral_nodes_of_a_session():
    sequential = encode(Op.CREATE, False, -1, "/e", b"", OPEN_ACL, EPHEMERAL_SEQUENTIAL)
    with covey.LocalCluster(servers=1) as cluster, Session(cluster.address) as session:
        for _ in range(25):
            session.send_frames([multi(Op.MULTI, sequential, 10_000)])
            session.read_reply()
        session.send(Op.CREATE, "/e", b"", OPEN_ACL, EPHEMERAL_SEQUENTIAL)
        assert session.read_reply().error == BAD_ARGUMENTS
        assert metric(cluster.address, "ephemerals_count") == 250_000
        session.create("/persistent")


def test_watches_of_a_connection_and_of_a_server():
    def watch(session, path):
        session.send(Op.ADD_WATCH, path, 0)
        return session.read_reply().error

    with (
        covey.LocalCluster(servers=1, settings={"maxWatches": 1000}) as cluster,
        ExitStack() as stack,
    ):
        *first, last = (stack.enter_context(Session(cluster.address)) for _ in range(11))
        for session in first:
            assert [watch(session, f"/{n}") for n in range(101)] == [0] * 100 + [BAD_ARGUMENTS]
        assert watch(last, "/0") == BAD_ARGUMENTS
        assert "maxWatches is 1000" in cluster.servers[0].log
        first[0].call(Op.CLOSE_SESSION)
        wait_for(lambda: watch(last, "/0") == 0)


def test_bytes_in_a_request():
    with covey.LocalCluster(servers=1) as cluster:
        client = cluster.client()
        with pytest.raises(covey.TooLarge, match=str(MAX_REQUEST_BYTES)):
            client.set("/", bytes(MAX_REQUEST_BYTES))
        with Session(cluster.address) as stock:
            stock.socket.sendall(encode(MAX_REQUEST_BYTES + 1))  # The length alone is refused.
            with pytest.raises(ConnectionError):
                stock.read_reply()
        assert f"(jute.maxbuffer) is {MAX_REQUEST_BYTES}" in cluster.servers[0].log
        assert client.get("/").stat.version == 0


@pytest.mark.parametrize("setting", ["maxCnxns", "maxClientCnxns"])
def test_connections(setting):
    with (
        covey.LocalCluster(servers=1, settings={setting: 2}) as cluster,
        Session(cluster.address) as first,
        Session(cluster.address) as second,
    ):
        with pytest.raises(ConnectionError):
            Session(cluster.address)
        assert f"{setting} is 2" in cluster.servers[0].log
        first.call(Op.CLOSE_SESSION)
        cluster.client().set("/", b"there is room again")
        assert second.get("/") == b"there is room again"
