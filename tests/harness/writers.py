"""A write load that knows exactly which writes were acknowledged."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from threading import Event
from uuid import uuid4

from harness import wait_for
from harness.wire import OPEN_ACL, Op, Session, encode

IN_FLIGHT = 16


def value_of(name):
    return name.encode().ljust(200, b".")


class Writers:
    """Creates children of the root through each server, until stopped or disconnected.

    The writers use the bare protocol, so that no client library's retry can hide a loss.
    """

    def __init__(self, servers):
        self.acknowledged = []
        self.zxids = {}  # The zxid in each node's reply: that of its write, or a later one.
        self._stopping = Event()
        self._pool = ThreadPoolExecutor(len(servers))
        # Every session is open before a test can kill a server.
        sessions = [Session(server.address) for server in servers]
        self._jobs = [self._pool.submit(self._write, session) for session in sessions]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._pool.shutdown()
        for job in self._jobs:
            job.result()

    def wait_for_more(self, writes):
        target = len(self.acknowledged) + writes
        wait_for(lambda: len(self.acknowledged) >= target, every=0.001)

    def _write(self, session):
        prefix, numbers = uuid4().hex[:8], count()
        with session, suppress(ConnectionError):
            while not self._stopping.is_set():
                names = [f"{prefix}-{next(numbers)}" for _ in range(IN_FLIGHT)]
                session.send_frames(
                    encode(1, Op.CREATE, f"/{name}", value_of(name), OPEN_ACL, 0) for name in names
                )
                for name in names:
                    reply = session.read_reply()
                    assert reply.error == 0
                    self.zxids[name] = reply.zxid
                    self.acknowledged.append(name)


def contents(server):
    """Returns this server's getData reply for each child of the root, by name."""
    found = {}
    with Session(server.address) as session:
        session.call(Op.SYNC, "/")
        names = [name for name in session.children("/") if name != "zookeeper"]
        for start in range(0, len(names), 100):
            batch = names[start : start + 100]
            session.send_frames(encode(1, Op.GET_DATA, f"/{name}", False) for name in batch)
            found |= {name: session.read_reply().body for name in batch}
    return found


def write_nodes(server, number):
    """Creates children of the root, each in a record of its own, and returns their names."""
    prefix = uuid4().hex[:8]
    names = [f"{prefix}-{index}" for index in range(number)]
    with Session(server.address) as session:
        for name in names:
            session.create(f"/{name}", value_of(name))
    return names


def zxid_of(server, name):
    with Session(server.address) as session:
        return session.call(Op.EXISTS, f"/{name}", False).stat().czxid


def missing_from(found, names):
    return [name for name in names if not found.get(name, b"").startswith(encode(value_of(name)))]


def assert_each_has(servers, names):
    """Waits until the servers serve, and checks that each has all the nodes."""
    for server in servers:
        wait_for(server.mode)
        assert missing_from(contents(server), names) == []


def assert_every_server_has(cluster, names):
    first, *others = (contents(server) for server in cluster.servers)
    assert missing_from(first, names) == []
    assert all(other == first for other in others), "the servers differ"
