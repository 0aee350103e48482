"""Observers, reconfig under load, and read-only mode."""

import re
from contextlib import suppress
from queue import Queue

import pytest
from kazoo.exceptions import (
    BadArgumentsError,
    BadVersionError,
    ConnectionLoss,
    NewConfigNoQuorumError,
    NodeExistsError,
    NotReadOnlyCallError,
)

from harness import wait_for
from harness.deployment import SUPER, SUPER_DIGEST, wait_for_log, zookeeper_cli
from harness.load import repeating
from harness.wire import Session, four_letter_word

RECONFIG = ["reconfigEnabled=true", SUPER_DIGEST, "4lw.commands.whitelist=*"]


def members_in(config):
    return [line for line in config.splitlines() if line.startswith("server.")]


def wait_for_members(deployment, *numbers):
    for number in numbers:
        address = deployment.server(number).address
        wait_for(
            lambda a=address: members_in(four_letter_word(a, "conf")) == deployment.lines(*numbers)
        )


def join(deployment, number, members, *settings):
    wait_for(deployment.launch(number, *deployment.lines(*members, number), *settings).mode)


def reconfig(deployment, through, joining=None, leaving=None, members=None):
    admin = deployment.kazoo(deployment.server(through).address, auth_data=SUPER)
    config = admin.reconfig(joining, leaving, members)[0].decode()
    admin.stop()
    return members_in(config)


def create_until_acknowledged(client, path):
    # A node that exists was made by an earlier try, whose reply was lost.
    with suppress(NodeExistsError):
        while True:
            with suppress(ConnectionLoss):
                client.create(path)
                return


def test_members_are_added_removed_and_replaced_under_load(deployment):
    settings = [*RECONFIG, deployment.key_setting()]
    deployment.ensemble(*settings)
    client = deployment.kazoo(*(deployment.server(number).address for number in range(1, 7)))
    session, members = client.client_id[0], [1, 2, 3]

    def change(joining, leaving):
        if joining:
            join(deployment, joining, members, *settings)
        members[:] = [number for number in [*members, joining] if number not in (leaving, None)]
        printed = reconfig(
            deployment, members[0], joining and deployment.line(joining), leaving and str(leaving)
        )
        assert printed == deployment.lines(*members)
        wait_for_members(deployment, *members)
        if leaving:
            deployment.server(leaving).kill()
        wait_for_writes()

    def write(number):
        create_until_acknowledged(client, f"/load/{number}")
        written.append(str(number))

    written = []
    client.create("/load")
    with repeating(write) as wait_for_writes:
        change(joining=4, leaving=None)
        change(joining=None, leaving=deployment.leader())
        change(joining=5, leaving=next(n for n in members if n != deployment.leader()))
        change(joining=6, leaving=deployment.leader())
    assert client.client_id[0] == session
    client.stop()

    # The log has the members, whatever each zoo.cfg still says.
    for number in members:
        deployment.server(number).kill()
    for number in members:
        deployment.server(number).start(["covey", "server"])
    for number in members:
        reader = deployment.kazoo(deployment.server(number).address)
        assert sorted(reader.get_children("/load"), key=int) == written
    wait_for_members(deployment, *members)


def test_an_ensemble_of_one_grows_and_is_replaced_whole(deployment):
    settings = [*RECONFIG, "standaloneEnabled=false"]
    first = deployment.standalone(deployment.line(1), *settings)
    assert first.mode() == "leader"
    with Session(first.address) as session:
        session.create("/kept", b"x")
    join(deployment, 2, [1], *settings)
    assert reconfig(deployment, 1, joining=deployment.line(2)) == deployment.lines(1, 2)
    join(deployment, 3, [1, 2], *settings)
    assert reconfig(deployment, 3, members=deployment.line(3)) == deployment.lines(3)
    wait_for(lambda: deployment.server(3).mode() == "leader")
    first.kill()
    deployment.server(2).kill()
    with Session(deployment.server(3).address) as session:
        assert session.get("/kept") == b"x"


def test_a_change_that_would_lose_the_quorum_is_refused(deployment):
    admin = deployment.kazoo(deployment.ensemble(*RECONFIG)[0].address, auth_data=SUPER)
    with pytest.raises(NewConfigNoQuorumError):
        admin.reconfig(None, None, ",".join(deployment.lines(1, 8, 9)))
    with pytest.raises(BadArgumentsError):
        admin.reconfig(None, "2,3", None)
    with pytest.raises(BadVersionError):
        admin.reconfig(None, "3", None, from_config=77)
    assert members_in(admin.get("/zookeeper/config")[0].decode()) == deployment.lines(1, 2, 3)


def test_java_client_parses_the_members_and_changes_a_role(deployment):
    first, _, third = deployment.ensemble(*RECONFIG)
    events = Queue()
    deployment.kazoo(first.address).get("/zookeeper/config", events.put)
    commands = [
        "addauth digest super:test",
        f"reconfig -add {deployment.line(3, 'observer')}",
        "config -c",
    ]
    printed = zookeeper_cli(first.address, commands)
    assert "Committed new configuration" in printed
    addresses = re.search(r"^[0-9a-f]+ ([\d.:,]+)$", printed, re.MULTILINE)[1].split(",")
    assert sorted(addresses) == sorted(server.address for server in deployment.servers.values())
    assert events.get(timeout=10).type == "CHANGED"
    wait_for(lambda: third.mode() == "observer")


def test_an_observer_serves_clients_but_makes_no_quorum(deployment):
    lines = [*deployment.lines(1, 2), deployment.line(3, "observer"), "leaderlessGraceMs=100"]
    first, second, observer = (deployment.launch(number, *lines) for number in (1, 2, 3))
    assert wait_for(observer.mode) == "observer"
    with Session(observer.address) as session:
        session.create("/a", b"x")
    with Session(first.address) as session:
        assert session.get("/a") == b"x"
    second.kill()
    wait_for(lambda: first.mode() is None and observer.mode() is None)


def test_voters_cannot_be_changed_by_editing_files(deployment):
    first, _, third = deployment.ensemble()
    edited = deployment.lines(1, 2, 3, 4)
    newcomer = deployment.launch(4, *edited)
    wait_for_log(first, "server 4 does not have the same server.N lines")
    assert "set reconfigEnabled=true and use reconfig" in deployment.refusal(3, *edited)

    deployment.kazoo(first.address).create("/still-serving")
    assert newcomer.mode() is None
    deployment.launch(3, *deployment.lines(1, 2, 3))
    assert wait_for(third.mode) == "follower"


def test_a_member_of_another_cluster_is_kept_out(deployment):
    def form(path):
        with Session(deployment.ensemble()[2].address) as session:
            session.create(path)
        for server in deployment.servers.values():
            server.kill()

    form("/old")
    for number in 1, 2, 3:
        data = deployment.server(number).data
        data.rename(data.with_name("old")).with_name("data").mkdir(mode=0o700)
        (data / "myid").write_text(str(number))
    form("/new")

    first, _ = (deployment.launch(number, *deployment.lines(1, 2, 3)) for number in (1, 2))
    stray = deployment.launch(
        3, *deployment.lines(1, 2, 3), f"dataDir={deployment.server(3).directory / 'old'}"
    )
    wait_for_log(stray, "its data is from cluster")
    assert sorted(deployment.kazoo(first.address).get_children("/")) == ["new", "zookeeper"]
    assert stray.mode() is None


def test_a_server_without_a_quorum_serves_reads_to_those_who_ask(deployment):
    first, *others = deployment.ensemble("readonlymode.enabled=true", "leaderlessGraceMs=100")
    with Session(first.address) as session:
        session.create("/a", b"x")
    for other in others:
        other.kill()
    wait_for(lambda: four_letter_word(first.address, "isro") == "ro")
    assert "Mode: read-only" in four_letter_word(first.address, "srvr")
    with pytest.raises(ConnectionError):
        Session(first.address)

    client = deployment.kazoo(first.address, read_only=True)
    assert client.client_state == "CONNECTED_RO"
    assert client.get("/a")[0] == b"x"
    with pytest.raises(NotReadOnlyCallError):
        client.set("/a", b"y")

    others[0].start(["covey", "server"])
    wait_for(lambda: client.client_state == "CONNECTED")
    assert client.set("/a", b"y").version == 1
