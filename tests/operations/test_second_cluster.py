"""Empty servers do not bootstrap a second cluster beside one that still exists."""

import pytest

import covey
from harness import wait_for
from harness.deployment import wait_for_output
from harness.members import MEMBERS, restart, stop
from harness.writers import assert_each_has, write_nodes

RECONFIG = "reconfigEnabled=true"
NO_BOOTSTRAP = "bootstrapEnabled=false"


def add_voters(cli, deployment, *numbers):
    for number in numbers:
        wait_for(deployment.launch(number, *deployment.lines(*MEMBERS, number), RECONFIG).mode)
        cli("members", "add", deployment.line(number), "-s", deployment.server(number).address)
    return [deployment.server(number) for number in numbers]


def test_former_voters_that_are_reinstalled_join_the_existing_cluster(cli, deployment):
    former = deployment.ensemble(RECONFIG)
    current = add_voters(cli, deployment, 4, 5, 6)
    for number in MEMBERS:
        wait_for(lambda: cli.status(*current)["health"] == "healthy")
        cli("members", "remove", number, "-s", current[0].address)
    stop(*former)
    assert_each_has(current, [])
    names = write_nodes(current[0], 5)
    for server in former:
        server.wipe()

    restart(*former)
    assert_each_has(former, names)
    assert [server.mode() for server in former] == ["observer"] * 3


def test_a_cluster_bootstrapped_in_the_absence_of_the_older_one_stops_serving(cli, deployment):
    wiped = deployment.ensemble(RECONFIG)
    kept = add_voters(cli, deployment, 4, 5)
    names = write_nodes(wiped[0], 5)
    assert_each_has(kept, names)
    stop(*kept, *wiped)
    for server in wiped:
        server.wipe()
    restart(*wiped)
    assert_each_has(wiped, [])

    restart(*kept)
    for server in wiped:
        finding = cli.wait_for_finding(server, "may have been founded by mistake")
        assert "move everything but myid" in finding
    wait_for(lambda: not any(server.mode() for server in wiped))

    stop(*wiped, *kept)
    for server in wiped:
        server.wipe()
    for number in (4, 5):
        deployment.launch(number, *deployment.lines(1, 2, 3, 4, 5), RECONFIG)
    kept[1].kill()
    cli.recover(kept[1])
    restart(kept[1])
    for number in MEMBERS:
        deployment.launch(number, *deployment.lines(1, 2, 3, 4, 5), RECONFIG)
    assert_each_has(wiped + kept, names)


def test_disabling_bootstrap_forbids_a_new_cluster_and_nothing_else(cli, deployment, tmp_path):
    servers = [
        deployment.launch(number, *deployment.lines(*MEMBERS), NO_BOOTSTRAP) for number in MEMBERS
    ]
    cli.wait_for_finding(servers[0], "bootstrapEnabled=false forbids a new cluster")
    assert [server.mode() for server in servers] == [None] * 3

    names = write_nodes(deployment.ensemble()[0], 5)
    cli("backup", tmp_path / "backup", "-s", servers[0].address)
    assert_each_has(servers, names)
    stop(*servers)
    servers[0].wipe()
    assert_each_has(deployment.ensemble(NO_BOOTSTRAP), names)

    stop(*servers)
    for server in servers:
        server.wipe()
        cli("restore", tmp_path / "backup", server.data)
    assert_each_has(deployment.ensemble(NO_BOOTSTRAP), names)


def test_disabling_bootstrap_stops_a_single_server_with_an_empty_directory(deployment):
    assert "bootstrapEnabled=false forbids" in deployment.refusal(1, NO_BOOTSTRAP)
    assert [path.name for path in deployment.server(1).data.iterdir()] == ["myid"]
    names = write_nodes(deployment.standalone(), 5)
    assert_each_has([deployment.standalone(NO_BOOTSTRAP)], names)


def test_the_client_refuses_another_cluster_but_accepts_a_restored_one(cli, deployment, tmp_path):
    server = deployment.standalone()
    with covey.connect(server.address, call_timeout=2, close_timeout=0.1) as client:
        client.create("/kept", b"value")
        cli("backup", tmp_path / "backup", "-s", server.address)
        server.stop()
        server.wipe()
        # The other cluster has higher zxids than this client has seen.
        for _ in range(3):
            restart(server)
            wait_for(server.mode)
        wait_for_output(server, "refusing a client")
        with pytest.raises(covey.HistoryLost, match="this client has used cluster"):
            client.create("/stray")
        assert cli.out("ls", "/", "-s", server.address).split() == ["zookeeper"]

        server.stop()
        server.wipe()
        cli("restore", tmp_path / "backup", server.data, "--clients-gone")
        restart(server)

        def read():
            try:
                return client.get("/kept").data
            except (covey.HistoryLost, covey.SessionExpired, covey.Unavailable):
                return None

        assert wait_for(read) == b"value"
