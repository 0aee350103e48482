"""Clients and peers that stop reading or sending hurt nobody else, and use bounded memory."""

import resource
import select
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import pytest

from harness import wait_for
from harness.deployment import wait_for_log
from harness.members import MEMBERS, assert_all_serve, restart
from harness.usage import descriptors, metric, reset_peak_memory, resident_mib
from harness.wire import MAX_REQUEST_BYTES, PING_XID, Connection, Op, Session, encode

# The server closes any client that makes no progress, and these tests load the disk heavily.
pytestmark = pytest.mark.alone

# Only a closed link can start an election, however busy this machine is.
SETTINGS = ["maxClientCnxns=0", "electionTimeoutMs=60000", "4lw.commands.whitelist=*"]
SETTINGS += [f"maxBufferedBytes={16 * 2**20}"]
LARGE = bytes(1_000_000)
MANY_CLIENTS = 400
MAX_MIB_FOR_ONE = 16
MAX_MIB_FOR_ALL = 150  # Without limits, the server would need 400 MiB or more in each test.
ADD_PERSISTENT_WATCH = 0


@pytest.fixture
def leader(deployment):
    """Yields the leader. After the test it is killed, and the others must elect a new one."""
    deployment.ensemble(*SETTINGS)
    number = deployment.leader()
    yield deployment.server(number)
    deployment.server(number).kill()
    assert_all_serve(deployment, *(other for other in MEMBERS if other != number))


@contextmanager
def bystander_of(server, max_growth_mib):
    """Yields a session, which must still be served at the end, in the same epoch."""
    pid = server.process.pid
    with Session(server.address) as session:
        session.create("/large", LARGE)
        epoch = session.last_zxid >> 32
        reset_peak_memory(pid)
        before = resident_mib(pid)
        yield session
        session.set("/large", LARGE)
        assert session.get("/large") == LARGE
        assert session.last_zxid >> 32 == epoch
    assert resident_mib(pid, "VmHWM") - before < max_growth_mib


def push(connections, data):
    """Sends the data on each connection, until the server has read it all, closed or stalled."""
    unsent = {each.socket.fileno(): (each.socket, memoryview(data)) for each in connections}
    writable = select.poll()
    for number in unsent:
        writable.register(number, select.POLLOUT)
    while unsent and (ready := writable.poll(300)):
        for number, _ in ready:
            socket, rest = unsent.pop(number)
            with suppress(ConnectionError):
                if rest := rest[socket.send(rest) :]:
                    unsent[number] = socket, rest
                    continue
            writable.unregister(number)


def wait_for_turns(session):
    """Each write takes the server at least one turn, in which it reads from every connection."""
    for _ in range(50):
        session.set("/", b"")


@pytest.mark.parametrize(
    ("clients", "max_mib"),
    [(1, MAX_MIB_FOR_ONE), (MANY_CLIENTS, MAX_MIB_FOR_ALL)],
    ids=["one", "many"],
)
def test_clients_that_never_read_their_replies(leader, clients, max_mib):
    with bystander_of(leader, max_mib) as bystander, ExitStack() as stack:
        stalled = [stack.enter_context(Session(leader.address)) for _ in range(clients)]
        push(stalled, encode(encode(1, Op.GET_DATA, "/large", False)) * 1000)
        wait_for_turns(bystander)
        # The server closes a few of them each second. Small reads do not wait for that.
        assert bystander.get("/") == b""
        assert metric(leader.address, "num_alive_connections") > clients / 2


def test_clients_that_never_read_the_replies_ahead_of_their_writes(leader):
    """The server cannot defer such reads, because they must run before the write is applied."""
    reads = encode(encode(1, Op.GET_DATA, "/large", False)) * 30
    write = encode(encode(1, Op.SET_DATA, "/", b"", -1))
    with ExitStack() as stack, bystander_of(leader, MAX_MIB_FOR_ALL) as bystander:
        stalled = [stack.enter_context(Session(leader.address)) for _ in range(30)]
        push(stalled, write + reads + write)
        wait_for_turns(bystander)


def test_clients_that_read_are_all_served_at_the_buffer_limit(leader):
    """Together they need several times maxBufferedBytes in each direction, so all have to wait."""
    write = encode(encode(1, Op.SET_DATA, "/large", LARGE, -1))
    read = encode(encode(1, Op.GET_DATA, "/large", False))

    def work(session):
        session.socket.sendall(write * 3 + read * 5)
        replies = (reply for reply in iter(session.read_reply, None) if reply.xid != PING_XID)
        return [len(next(replies).body) > len(LARGE) for _ in range(8)]

    with bystander_of(leader, MAX_MIB_FOR_ALL * 2), ExitStack() as stack:
        sessions = [stack.enter_context(Session(leader.address)) for _ in range(30)]
        with ThreadPoolExecutor(len(sessions)) as threads:
            assert list(threads.map(work, sessions)) == [[False] * 3 + [True] * 5] * len(sessions)


def test_clients_that_never_read_their_events(leader):
    path = "/" + "x" * 60_000
    with ExitStack() as stack, bystander_of(leader, MAX_MIB_FOR_ALL) as bystander:
        bystander.create(path)
        for _ in range(MANY_CLIENTS // 4):
            stalled = stack.enter_context(Session(leader.address))
            stalled.call(Op.ADD_WATCH, path, ADD_PERSISTENT_WATCH)
        for _ in range(200):  # Each watcher is sent 12 MB.
            bystander.set(path, b"")


@pytest.mark.parametrize("kind", ["session", "address", "quorum_address"])
def test_many_half_sent_large_frames(leader, kind):
    def connect():
        return Session(leader.address) if kind == "session" else Connection(getattr(leader, kind))

    before = descriptors(leader.process.pid)
    with bystander_of(leader, MAX_MIB_FOR_ALL) as bystander, ExitStack() as stack:
        connections = [stack.enter_context(connect()) for _ in range(MANY_CLIENTS)]
        push(connections, encode(MAX_REQUEST_BYTES) + LARGE)
        wait_for_turns(bystander)
    wait_for(lambda: descriptors(leader.process.pid) < before + 10)


def test_half_sent_frames_give_way_to_a_whole_one(leader):
    with ExitStack() as stack, bystander_of(leader, MAX_MIB_FOR_ALL) as bystander:
        connections = [stack.enter_context(Session(leader.address)) for _ in range(20)]
        push(connections, encode(MAX_REQUEST_BYTES) + LARGE)
        wait_for_turns(bystander)
        bystander.set("/large", LARGE)
        wait_for_log(leader, "stopped in the middle of its requests, and maxBufferedBytes is")


def test_many_unfinished_peer_handshakes_keep_no_peer_out(deployment, leader):
    follower = next(server for server in deployment.servers.values() if server is not leader)
    with ExitStack() as stack, bystander_of(leader, MAX_MIB_FOR_ONE):
        connections = [
            stack.enter_context(Connection(leader.quorum_address)) for _ in range(MANY_CLIENTS)
        ]
        push(connections, encode(100) + b"CVYP")
        restart(follower)
        wait_for(follower.mode)


def test_a_follower_that_stops_reading(deployment, leader):
    follower = next(server for server in deployment.servers.values() if server is not leader)
    with bystander_of(leader, 48) as bystander:
        follower.process.send_signal(signal.SIGSTOP)
        for _ in range(120):
            bystander.set("/large", LARGE)
        follower.process.send_signal(signal.SIGCONT)
        assert_all_serve(deployment, *MEMBERS)


@pytest.mark.parametrize("port", ["address", "quorum_address"])
def test_an_ensemble_out_of_descriptors_writes_its_files_and_elects(deployment, port):
    limit = 100
    servers = deployment.ensemble(*SETTINGS, "logSegmentBytes=4096", "snapshotLogBytes=4096")
    leader = deployment.server(deployment.leader())
    follower = next(server for server in servers if server is not leader)

    def write_many_files():
        for _ in range(20):
            session.set("/", bytes(4096))

    with ExitStack() as stack:
        session = stack.enter_context(Session(follower.address))
        for server in servers:
            resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (limit, limit))
            for _ in range(limit):
                stack.enter_context(Connection(getattr(server, port)))
            wait_for_log(server, "Raise ulimit -n")
        write_many_files()
        leader.kill()
        write_many_files()
        restart(leader)
        wait_for(leader.mode)
    assert_all_serve(deployment, *MEMBERS)
