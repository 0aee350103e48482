"""Links that fall silent, hang or crawl, and addresses that change."""

import os
import socket
import time
from threading import Event

import pytest

import covey
from harness import wait_for
from harness.deployment import log_of
from harness.members import MEMBERS, assert_all_serve, restart
from harness.namespaces import run_scenario
from harness.relay import endpoint
from harness.usage import metric, reset_peak_memory, resident_mib
from harness.wire import Session

SHORT_LOG = [
    "snapshotLogBytes=1000000",
    "logSegmentBytes=1000000",
    "historyBytes=0",
    "autopurge.snapRetainCount=1",
    "historyRetentionBytes=0",
    "4lw.commands.whitelist=*",
]
VALUE = os.urandom(2**19)


def start_behind_relays(deployment, relays, *settings):
    """Starts three servers whose links pass through relays. Returns their ids, leader first."""
    for own in MEMBERS:
        addresses = {number: deployment.server(number).quorum_address for number in MEMBERS}
        addresses |= {n: relays.open(own, n, addresses[n]) for n in MEMBERS if n != own}
        lines = [f"server.{n}={addresses[n]}:{deployment.server(n).election_port}" for n in MEMBERS]
        deployment.launch(own, *lines, *settings)
    for server in deployment.servers.values():
        wait_for(server.mode)
    leader = deployment.leader()
    return leader, *(number for number in MEMBERS if number != leader)


@pytest.mark.parametrize("both_ways", [False, True], ids=["one way", "both ways"])
def test_a_silent_link_between_followers_is_replaced_when_the_leader_dies(
    deployment, relays, both_ways
):
    leader, one, other = start_behind_relays(deployment, relays)
    silenced = wait_for(lambda: relays.live(one, other))
    silenced += relays.live(other, one) if both_ways else []
    for flow in silenced:
        flow.silent = True
    deployment.server(leader).kill()
    deployment.leader()
    assert_all_serve(deployment, one, other)
    wait_for(lambda: all(flow.closed_by_sender for flow in silenced))


def test_a_silent_client_connection_is_replaced_and_its_write_happens_once(deployment, relays):
    server = deployment.standalone("minSessionTimeout=100")
    address = relays.open("client", "server", server.address)
    with covey.connect(address, session_timeout=4) as client:
        session = client.session_id
        [replies] = relays.live("server", "client")
        [requests] = relays.live("client", "server")
        replies.silent = True
        assert client.set("/", b"once").version == 1
        assert (client.session_id, client.get("/").stat.version) == (session, 1)
        wait_for(lambda: replies.closed_by_sender and requests.closed_by_sender)


@pytest.mark.parametrize("backlog", [0, 100], ids=["connecting hangs", "nobody answers"])
def test_a_dead_leader_whose_port_hangs_delays_nobody(deployment, backlog):
    deployment.ensemble("electionTimeoutMs=60000")  # One such timeout would fail the test.
    dead = deployment.leader()
    survivors = [number for number in MEMBERS if number != dead]
    deployment.server(dead).kill()
    port = endpoint(deployment.server(dead).quorum_address)
    with socket.create_server(port, backlog=backlog), socket.socket() as filler:
        filler.setblocking(False)
        filler.connect_ex(port)
        for number in survivors:
            restart(deployment.server(number))
            assert_all_serve(deployment, *survivors)
    restart(deployment.server(dead))
    assert_all_serve(deployment, *MEMBERS)


@pytest.mark.parametrize("reconfig", ["false", "true"])
def test_members_that_name_themselves_by_a_wildcard_rejoin_and_never_advertise_it(
    deployment, reconfig
):
    for own in MEMBERS:
        lines = [deployment.line(n).partition(";")[0] for n in MEMBERS]
        lines[own - 1] = lines[own - 1].replace("127.0.0.1", "0.0.0.0")
        deployment.launch(own, *lines, f"reconfigEnabled={reconfig}")
    assert_all_serve(deployment, *MEMBERS)
    for number in MEMBERS:
        restart(deployment.server(number))
        assert_all_serve(deployment, *MEMBERS)
    with Session(deployment.server(1).address) as session:
        assert b"=0.0.0.0" not in session.get("/zookeeper/config")


def test_names_that_resolve_late_and_then_move(tmp_path):
    run_scenario("faults.moving_pods", tmp_path)


class TestAFollowerThatNeedsASnapshot:
    NODES = 32  # At half a MiB each, they exceed the sockets' buffers and the leader's window.

    @pytest.fixture(autouse=True)
    def _fall_behind(self, deployment, relays):
        leader, absent, _ = start_behind_relays(
            deployment, relays, *SHORT_LOG, "electionTimeoutMs=1000"
        )
        self.link = leader, absent
        self.leader, self.follower = deployment.server(leader), deployment.server(absent)
        self.follower.kill()
        with Session(self.leader.address) as self.session:
            for number in range(self.NODES):
                self.session.create(f"/{number}", VALUE)
            before = log_of(self.leader).count("wrote a snapshot")
            while log_of(self.leader).count("wrote a snapshot") < before + 2:
                self.session.set("/", VALUE)
            epoch = self.session.last_zxid >> 32
            yield
            self.session.set("/", b"")
            assert self.session.last_zxid >> 32 == epoch

    def assert_catches_up(self):
        wait_for(self.follower.mode)
        assert metric(self.follower.address, "covey_snap_syncs") == 1
        with Session(self.follower.address) as session:
            assert session.get(f"/{self.NODES - 1}") == VALUE

    def test_may_stop_reading_it_halfway(self, relays):
        passed, stuck, released = [], Event(), Event()

        def stop_halfway(size):
            passed.append(size)
            if sum(passed) > self.NODES * len(VALUE) / 2:
                stuck.set()
                released.wait()

        relays.gates[self.link] = stop_halfway
        pid = self.leader.process.pid
        reset_peak_memory(pid)
        before = resident_mib(pid)
        restart(self.follower)
        assert stuck.wait(30)
        for _ in range(200):
            self.session.set("/", VALUE)
        assert resident_mib(pid, "VmHWM") < before + 40  # The writes add up to 100 MiB.
        wait_for(lambda: f"lost the link to server {self.link[0]}" in log_of(self.follower))
        released.set()
        self.assert_catches_up()

    def test_may_take_several_timeouts_to_read_it(self, relays):
        seconds_per_byte = 3 / (self.NODES * len(VALUE))
        relays.gates[self.link] = lambda size: time.sleep(size * seconds_per_byte)
        restart(self.follower)
        wait_for(lambda: self.session.set("/", b"meanwhile") or self.follower.mode(), every=0.05)
        self.assert_catches_up()
