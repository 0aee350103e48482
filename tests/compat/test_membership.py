"""Observers, reconfig under load, and read-only mode."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from queue import Queue
from threading import Event

import pytest
from kazoo.exceptions import (
    BadArgumentsError,
    BadVersionError,
    ConnectionLoss,
    NewConfigNoQuorumError,
    NodeExistsError,
    NotReadOnlyCallError,
)

from compat.deployment import SUPER, SUPER_DIGEST, wait_for_log, zookeeper_cli
from harness import wait_for
from harness.wire import Session, four_letter_word

RECONFIG = ["reconfigEnabled=true", SUPER_DIGEST, "4lw.commands.whitelist=*"]


def members_in(config):
    return [line for line in config.splitlines() if line.startswith("server.")]


def wait_for_members(site, *numbers):
    for number in numbers:
        address = site.server(number).address
        wait_for(lambda a=address: members_in(four_letter_word(a, "conf")) == site.lines(*numbers))


def join(site, number, members, *settings):
    wait_for(site.launch(number, *site.lines(*members, number), *settings).mode)


def reconfig(site, through, joining=None, leaving=None, members=None):
    admin = site.kazoo(site.server(through).address, auth_data=SUPER)
    config = admin.reconfig(joining, leaving, members)[0].decode()
    admin.stop()
    return members_in(config)


@contextmanager
def write_load(client):
    """Yields the names that have been acknowledged so far."""
    written, done = [], Event()

    def write():
        while not done.is_set():
            name = str(len(written))
            with suppress(ConnectionLoss):
                with suppress(NodeExistsError):  # The reply to an earlier try was lost.
                    client.create(f"/load/{name}")
                written.append(name)

    client.create("/load")
    with ThreadPoolExecutor() as pool:
        writer = pool.submit(write)
        try:
            yield written
        finally:
            done.set()
        writer.result()


def wait_for_writes(written):
    target = len(written) + 20
    wait_for(lambda: len(written) >= target)


def test_members_are_added_removed_and_replaced_under_load(site):
    subprocess.run(["covey", "keygen", site.directory / "key"], check=True, capture_output=True)
    settings = [*RECONFIG, f"quorum.keyFile={site.directory / 'key'}"]
    site.ensemble(*settings)
    client = site.kazoo(*(site.server(number).address for number in range(1, 7)))
    session, members = client.client_id[0], [1, 2, 3]

    def change(joining, leaving):
        if joining:
            join(site, joining, members, *settings)
        members[:] = [number for number in [*members, joining] if number not in (leaving, None)]
        printed = reconfig(
            site, members[0], joining and site.line(joining), leaving and str(leaving)
        )
        assert printed == site.lines(*members)
        wait_for_members(site, *members)
        if leaving:
            site.server(leaving).kill()
        wait_for_writes(written)

    with write_load(client) as written:
        change(joining=4, leaving=None)
        change(joining=None, leaving=site.leader())
        change(joining=5, leaving=next(n for n in members if n != site.leader()))
        change(joining=6, leaving=site.leader())
    assert client.client_id[0] == session
    client.stop()

    # The log has the members, whatever each zoo.cfg still says.
    for number in members:
        site.server(number).kill()
    for number in members:
        site.server(number).start(["covey", "server"])
    for number in members:
        reader = site.kazoo(site.server(number).address)
        assert sorted(reader.get_children("/load"), key=int) == written
    wait_for_members(site, *members)


def test_an_ensemble_of_one_grows_and_is_replaced_whole(site):
    settings = [*RECONFIG, "standaloneEnabled=false"]
    first = site.standalone(site.line(1), *settings)
    assert first.mode() == "leader"
    with Session(first.address) as session:
        session.create("/kept", b"x")
    join(site, 2, [1], *settings)
    assert reconfig(site, 1, joining=site.line(2)) == site.lines(1, 2)
    join(site, 3, [1, 2], *settings)
    assert reconfig(site, 3, members=site.line(3)) == site.lines(3)
    wait_for(lambda: site.server(3).mode() == "leader")
    first.kill()
    site.server(2).kill()
    with Session(site.server(3).address) as session:
        assert session.get("/kept") == b"x"


def test_a_change_that_would_lose_the_quorum_is_refused(site):
    admin = site.kazoo(site.ensemble(*RECONFIG)[0].address, auth_data=SUPER)
    with pytest.raises(NewConfigNoQuorumError):
        admin.reconfig(None, None, ",".join(site.lines(1, 8, 9)))
    with pytest.raises(BadArgumentsError):
        admin.reconfig(None, "2,3", None)
    with pytest.raises(BadVersionError):
        admin.reconfig(None, "3", None, from_config=77)
    assert members_in(admin.get("/zookeeper/config")[0].decode()) == site.lines(1, 2, 3)


def test_java_client_parses_the_members_and_changes_a_role(site):
    first, _, third = site.ensemble(*RECONFIG)
    events = Queue()
    site.kazoo(first.address).get("/zookeeper/config", events.put)
    commands = [
        "addauth digest super:test",
        f"reconfig -add {site.line(3, 'observer')}",
        "config -c",
    ]
    printed = zookeeper_cli(first.address, commands)
    assert "Committed new configuration" in printed
    addresses = re.search(r"^[0-9a-f]+ ([\d.:,]+)$", printed, re.MULTILINE)[1].split(",")
    assert sorted(addresses) == sorted(server.address for server in site.servers.values())
    assert events.get(timeout=10).type == "CHANGED"
    wait_for(lambda: third.mode() == "observer")


def test_an_observer_serves_clients_but_makes_no_quorum(site):
    lines = [*site.lines(1, 2), site.line(3, "observer"), "leaderlessGraceMs=100"]
    first, second, observer = (site.launch(number, *lines) for number in (1, 2, 3))
    assert wait_for(observer.mode) == "observer"
    with Session(observer.address) as session:
        session.create("/a", b"x")
    with Session(first.address) as session:
        assert session.get("/a") == b"x"
    second.kill()
    wait_for(lambda: first.mode() is None and observer.mode() is None)


def test_voters_cannot_be_changed_by_editing_files(site):
    first, _, third = site.ensemble()
    edited = site.lines(1, 2, 3, 4)
    newcomer = site.launch(4, *edited)
    wait_for_log(first, "server 4 does not have the same server.N lines")
    assert "set reconfigEnabled=true and use reconfig" in site.refusal(3, *edited)

    site.kazoo(first.address).create("/still-serving")
    assert newcomer.mode() is None
    site.launch(3, *site.lines(1, 2, 3))
    assert wait_for(third.mode) == "follower"


def test_a_member_of_another_cluster_is_kept_out(site):
    def form(path):
        with Session(site.ensemble()[2].address) as session:
            session.create(path)
        for server in site.servers.values():
            server.kill()

    form("/old")
    for number in 1, 2, 3:
        data = site.server(number).directory / "data"
        data.rename(data.with_name("old")).with_name("data").mkdir(mode=0o700)
        (data / "myid").write_text(str(number))
    form("/new")

    first, _ = (site.launch(number, *site.lines(1, 2, 3)) for number in (1, 2))
    stray = site.launch(3, *site.lines(1, 2, 3), f"dataDir={site.server(3).directory / 'old'}")
    wait_for_log(stray, "its data is from cluster")
    assert sorted(site.kazoo(first.address).get_children("/")) == ["new", "zookeeper"]
    assert stray.mode() is None


def test_a_server_without_a_quorum_serves_reads_to_those_who_ask(site):
    first, *others = site.ensemble("readonlymode.enabled=true", "leaderlessGraceMs=100")
    with Session(first.address) as session:
        session.create("/a", b"x")
    for other in others:
        other.kill()
    wait_for(lambda: four_letter_word(first.address, "isro") == "ro")
    assert "Mode: read-only" in four_letter_word(first.address, "srvr")
    with pytest.raises(ConnectionError):
        Session(first.address)

    client = site.kazoo(first.address, read_only=True)
    assert client.client_state == "CONNECTED_RO"
    assert client.get("/a")[0] == b"x"
    with pytest.raises(NotReadOnlyCallError):
        client.set("/a", b"y")

    others[0].start(["covey", "server"])
    wait_for(lambda: client.client_state == "CONNECTED")
    assert client.set("/a", b"y").version == 1
