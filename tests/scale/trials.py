"""The trials. Each gets fresh servers and a size.

Heavy requests go to the leader, where a stall would cause an election.
"""

import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from itertools import islice
from typing import NamedTuple

import covey
from bench.measures import load
from harness import wait_for
from harness.ensemble import Server
from harness.usage import metric
from harness.wire import EVENT_XID, OPEN_ACL, Op, Session, encode
from scale.meter import Meter

TIMEOUT_SECONDS = 180
DIRECTORIES = 10
SNAPSHOT_BYTES_PER_NODE = 230
LOG_STEP_BYTES = 64 * 2**20  # The size of a segment, and the least between snapshots.


def pipeline(session: Session, requests) -> None:
    """Sends the requests in batches. Each request must succeed."""
    requests = iter(requests)
    while batch := list(islice(requests, 500)):
        session.send_frames(batch)
        assert {session.read_reply().error for _ in batch} == {0}


def force_snapshot(server: Server, node_count: int) -> None:
    """Writes enough that a snapshot falls due after the present segment has ended."""
    size = LOG_STEP_BYTES + max(LOG_STEP_BYTES, 2 * SNAPSHOT_BYTES_PER_NODE * node_count)
    value = os.urandom(2**19)
    with Session(server.address) as session:
        for _ in range(size // len(value) + 1):
            session.set("/", value)


def take_snapshot(server: Server) -> None:
    """A backup is an ordinary snapshot, after which the server purges its log."""
    backup = server.directory / "backup"
    command = ["covey", "backup", backup, "--servers", server.address]
    subprocess.run(command, check=True, capture_output=True)
    backup.unlink()


def snapshots_written(server: Server) -> int:
    return (server.directory / "log").read_text().count("wrote a snapshot")


def wait_for_metric(server: Server, name: str, count: int) -> None:
    wait_for(lambda: server.mode() and metric(server.address, name) == count, TIMEOUT_SECONDS)


def wait_until_all_have(meter: Meter, name: str, count: int) -> None:
    for server in meter.ensemble.servers:
        wait_for_metric(server, name, count)


def nodes(meter: Meter, size: int) -> None:
    ensemble, leader = meter.ensemble, meter.leader
    follower, other = ensemble.followers()
    with meter.step("Create them"):
        for _ in range(DIRECTORIES):
            load(ensemble.address, workload="create", keys=size // DIRECTORIES, keep=True)
    count = metric(leader.address, "znode_count")
    assert count > size
    wait_until_all_have(meter, "znode_count", count)
    with Session(leader.address) as session, meter.step("Count them"):
        assert session.call(Op.GET_ALL_CHILDREN_NUMBER, "/").integer() > size

    def leader_keeps_no_log_from_before():
        return not old_files & set(leader.data.rglob("log*"))

    follower.process.send_signal(signal.SIGSTOP)
    old_files = set(leader.data.rglob("log*"))
    with meter.step("Write until all are in a new snapshot"):
        force_snapshot(leader, size)
        wait_for(leader_keeps_no_log_from_before, TIMEOUT_SECONDS)

    # That snapshot began anywhere in those writes, so the log after it may be empty or twice its
    # size. Without a new one, the next two steps would do unequal work for each node.
    take_snapshot(leader)
    wait_for(lambda: not any(other.data.glob("*.draft")), TIMEOUT_SECONDS)
    with meter.step("A follower that has them catches up by snapshot"):
        follower.process.send_signal(signal.SIGCONT)
        wait_for_metric(follower, "covey_snap_syncs", 1)
        wait_until_all_have(meter, "znode_count", count)

    follower.kill()
    with meter.step("Restart a follower"):
        ensemble.start()
        wait_until_all_have(meter, "znode_count", count)


def children(meter: Meter, size: int) -> None:
    address = meter.leader.address
    with meter.step("Create them"):
        load(meter.ensemble.address, workload="create", keys=size, keep=True)
    with covey.connect(address) as client, Session(address) as stock:
        [parent] = (f"/{name}" for name in client.children("/") if name.startswith("covey-bench"))
        with meter.step("List them in one reply"):
            assert stock.call(Op.GET_CHILDREN, parent, False).integer() == size
        with meter.step("List them with Covey's client"):
            names = client.children(parent)
        assert len(names) == size
        with meter.step("List one page of them"):
            assert client.children_page(parent, after=names[9], limit=100) == names[10:110]
        with meter.step("Count them"):
            assert client.count_descendants(parent) == size
        with meter.step("Delete them"):
            pipeline(stock, (encode(1, Op.DELETE, f"{parent}/{name}", -1) for name in names))
        assert client.exists(parent).num_children == 0


def ephemerals(meter: Meter, size: int) -> None:
    rest = encode(b"value", OPEN_ACL, 1)
    with Session(meter.leader.address) as owner:
        with meter.step("Create them"):
            pipeline(owner, (encode(1, Op.CREATE, f"/ephemeral-{n}") + rest for n in range(size)))
            wait_until_all_have(meter, "ephemerals_count", size)
        with meter.step("List them"):
            assert owner.call(Op.GET_EPHEMERALS, "/").integer() == size
        with meter.step("End their session"):
            owner.call(Op.CLOSE_SESSION)
            wait_until_all_have(meter, "ephemerals_count", 0)


def connections(meter: Meter, size: int) -> None:
    leader = meter.leader
    with meter.step("Open them, create 50 nodes on each, and close them"):
        options = {"connections": size, "in_flight": 1, "keys": 50 * size}
        load(leader.address, workload="create", keep=True, **options)

    with ExitStack() as stack, Session(leader.address) as writer:
        writer.create("/watched")
        with meter.step("Open them, each with an ephemeral node and a watch"):
            sessions = [stack.enter_context(Session(leader.address)) for _ in range(size)]
            for session in sessions:
                session.create(f"/member-{session.id}", flags=1)
                session.call(Op.GET_DATA, "/watched", True)
        with meter.step("One change reaches them all"):
            writer.set("/watched", b"changed")
            assert {session.read_reply().xid for session in sessions} == {EVENT_XID}
        with meter.step("Write until their sessions are in a snapshot"):
            before = snapshots_written(leader)
            force_snapshot(leader, options["keys"])
            wait_for(lambda: snapshots_written(leader) > before, TIMEOUT_SECONDS)
        with meter.step("End their sessions at once"):
            for session in sessions:
                session.send(Op.CLOSE_SESSION)
            assert {session.read_reply().error for session in sessions} == {0}
            wait_until_all_have(meter, "ephemerals_count", 0)


class Trial(NamedTuple):
    run: Callable[[Meter, int], None]
    usual_size: int
    of_what: str


TRIALS = {
    "nodes": Trial(nodes, 1_000_000, "nodes"),
    "children": Trial(children, 100_000, "children of one node"),
    "ephemerals": Trial(ephemerals, 10_000, "ephemeral nodes of one session"),
    "connections": Trial(connections, 1000, "connections to one server"),
}

FULL_LOADS = {
    "Writes, 30 x 32": {"workload": "write"},
    "90% reads, 30 x 32": {"workload": "mixed"},
    "Writes of 1 KiB, 30 x 32": {"workload": "write", "value_bytes": 1024},
}


def full_load(meter: Meter, seconds: float) -> None:
    for title, options in FULL_LOADS.items():
        with meter.step(title):
            duration = seconds / len(FULL_LOADS)
            result = load(meter.ensemble.address, duration=duration, warm_up=0, **options)
        print(f"{title}: {result['per_second']:,.0f}/s, p99 {result['p99_us'] / 1000:.1f} ms")
