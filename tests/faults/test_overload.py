"""Callers that take without giving back hurt nobody else, and cost a bounded amount."""

import resource
import select
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import pytest

from harness import wait_for
from harness.deployment import wait_for_log
from harness.members import MEMBERS, assert_all_serve, start_again
from harness.usage import descriptors, forget_peak, metric, resident_mib
from harness.wire import MAX_REQUEST_BYTES, Connection, Op, Session, encode

# Only a closed link can start an election, however busy this machine is.
SETTINGS = ["maxClientCnxns=0", "electionTimeoutMs=60000", "4lw.commands.whitelist=*"]
SETTINGS += [f"maxBufferedBytes={16 * 2**20}"]
LARGE = bytes(1_000_000)
CROWD = 400
MOST_MIB_FOR_ONE = 16
MOST_MIB_FOR_ALL = 150  # Unbounded, each of these crowds would take 400 or more.
ADD_PERSISTENT_WATCH = 0


@pytest.fixture
def leader(deployment):
    """Afterwards, the next election must succeed."""
    deployment.ensemble(*SETTINGS)
    number = deployment.leader()
    yield deployment.server(number)
    deployment.server(number).kill()
    assert_all_serve(deployment, *(other for other in MEMBERS if other != number))


@contextmanager
def bystander_of(server, most_growth_mib):
    """Yields a session, which must still be served at the end, in the same epoch."""
    pid = server.process.pid
    with Session(server.address) as session:
        session.create("/large", LARGE)
        epoch = session.last_zxid >> 32
        forget_peak(pid)
        before = resident_mib(pid)
        yield session
        session.set("/large", LARGE)
        assert session.get("/large") == LARGE
        assert session.last_zxid >> 32 == epoch
    assert resident_mib(pid, "VmHWM") - before < most_growth_mib


def push(connections, data):
    """Sends it on each, until the server has taken it all, hung up, or stopped taking it."""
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
    ("clients", "most_mib"), [(1, MOST_MIB_FOR_ONE), (CROWD, MOST_MIB_FOR_ALL)], ids=["one", "many"]
)
def test_clients_that_never_read_their_replies(leader, clients, most_mib):
    with bystander_of(leader, most_mib) as bystander, ExitStack() as stack:
        deaf = [stack.enter_context(Session(leader.address)) for _ in range(clients)]
        push(deaf, encode(encode(1, Op.GET_DATA, "/large", False)) * 1000)
        wait_for_turns(bystander)
        # They are closed a few each second. Small reads do not wait for that.
        assert bystander.get("/") == b""
        assert metric(leader.address, "num_alive_connections") > clients / 2


def test_clients_that_never_read_the_replies_ahead_of_their_writes(leader):
    """Such reads cannot wait: they must run before the write is applied."""
    reads = encode(encode(1, Op.GET_DATA, "/large", False)) * 30
    write = encode(encode(1, Op.SET_DATA, "/", b"", -1))
    with ExitStack() as stack, bystander_of(leader, MOST_MIB_FOR_ALL) as bystander:
        deaf = [stack.enter_context(Session(leader.address)) for _ in range(30)]
        push(deaf, write + reads + write)
        wait_for_turns(bystander)


def test_clients_that_do_read_all_get_through_a_spent_budget(leader):
    """Together they want several times the budget each way, so all have to wait for room."""
    write = encode(encode(1, Op.SET_DATA, "/large", LARGE, -1))
    read = encode(encode(1, Op.GET_DATA, "/large", False))

    def work(session):
        session.socket.sendall(write * 3 + read * 5)
        return [len(session.read_frame()) > len(LARGE) for _ in range(8)]

    with bystander_of(leader, MOST_MIB_FOR_ALL * 2), ExitStack() as stack:
        sessions = [stack.enter_context(Session(leader.address)) for _ in range(30)]
        with ThreadPoolExecutor(len(sessions)) as threads:
            assert list(threads.map(work, sessions)) == [[False] * 3 + [True] * 5] * len(sessions)


def test_clients_that_never_read_their_events(leader):
    path = "/" + "x" * 60_000
    with ExitStack() as stack, bystander_of(leader, MOST_MIB_FOR_ALL) as bystander:
        bystander.create(path)
        for _ in range(CROWD // 4):
            deaf = stack.enter_context(Session(leader.address))
            deaf.call(Op.ADD_WATCH, path, ADD_PERSISTENT_WATCH)
        for _ in range(200):  # 12 MB for each.
            bystander.set(path, b"")


@pytest.mark.parametrize("kind", ["session", "address", "quorum_address"])
def test_many_half_sent_large_frames(leader, kind):
    def connect():
        return Session(leader.address) if kind == "session" else Connection(getattr(leader, kind))

    before = descriptors(leader.process.pid)
    with bystander_of(leader, MOST_MIB_FOR_ALL) as bystander, ExitStack() as stack:
        crowd = [stack.enter_context(connect()) for _ in range(CROWD)]
        push(crowd, encode(MAX_REQUEST_BYTES) + LARGE)
        wait_for_turns(bystander)
    wait_for(lambda: descriptors(leader.process.pid) < before + 10)


def test_half_sent_frames_give_way_to_a_whole_one(leader):
    with ExitStack() as stack, bystander_of(leader, MOST_MIB_FOR_ALL) as bystander:
        crowd = [stack.enter_context(Session(leader.address)) for _ in range(20)]
        push(crowd, encode(MAX_REQUEST_BYTES) + LARGE)
        wait_for_turns(bystander)
        bystander.set("/large", LARGE)
        wait_for_log(leader, "stopped in the middle of its requests, and maxBufferedBytes is")


def test_many_cut_off_greetings_keep_no_peer_out(deployment, leader):
    follower = next(server for server in deployment.servers.values() if server is not leader)
    with ExitStack() as stack, bystander_of(leader, MOST_MIB_FOR_ONE):
        crowd = [stack.enter_context(Connection(leader.quorum_address)) for _ in range(CROWD)]
        push(crowd, encode(100) + b"CVYP")
        start_again(follower)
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
    most = 100
    servers = deployment.ensemble(*SETTINGS, "logSegmentBytes=4096", "snapshotLogBytes=4096")
    leader = deployment.server(deployment.leader())
    follower = next(server for server in servers if server is not leader)

    def write_many_files():
        for _ in range(20):
            session.set("/", bytes(4096))

    with ExitStack() as stack:
        session = stack.enter_context(Session(follower.address))
        for server in servers:
            resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (most, most))
            for _ in range(most):
                stack.enter_context(Connection(getattr(server, port)))
            wait_for_log(server, "Raise ulimit -n")
        write_many_files()
        leader.kill()
        write_many_files()
        start_again(leader)
        wait_for(leader.mode)
    assert_all_serve(deployment, *MEMBERS)
