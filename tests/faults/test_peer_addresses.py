"""What a server logs, and does, when it cannot reach a peer or be reached by one."""

import socket

import pytest

from harness import wait_for
from harness.deployment import log_of, wait_for_log
from harness.namespaces import run_scenario
from harness.relay import endpoint


def dial_warnings(server):
    return [line for line in log_of(server).splitlines() if "warning Cannot connect" in line]


@pytest.mark.parametrize(
    "scenario", ["own_name_on_loopback", "all_on_loopback", "unreachable_names"]
)
def test_names(scenario, tmp_path):
    run_scenario("faults.peer_addresses", tmp_path, scenario)


def test_each_failing_peer_gets_one_warning_with_its_address_and_error(deployment):
    refusing, silent, full = (deployment.server(number).quorum_address for number in (2, 3, 4))
    # A listener drops further connections once its backlog is full.
    with (
        socket.create_server(endpoint(silent), backlog=1000),
        socket.create_server(endpoint(full), backlog=0),
        socket.create_connection(endpoint(full)),
    ):
        settings = [*deployment.lines(1, 2, 3, 4), "logLevel=debug"]
        server = deployment.launch(1, *settings)
        expected = [
            f"server 2 at {refusing}: Connection refused.",
            f"server 3 at {silent}: the port accepts connections, but does not answer",
            f"server 4 at {full}: the connection timed out.",
        ]

        def failures_after_the_warning(text):
            return log_of(server).partition(f"warning Cannot connect to {text}")[2].count(text)

        wait_for(lambda: all(failures_after_the_warning(text) for text in expected))
        assert len(dial_warnings(server)) == 3


def test_only_a_long_absence_is_reported_and_so_is_its_end(deployment):
    settings = deployment.lines(1, 2, 3)
    servers = deployment.ensemble()
    for number in (3, 1, 2):
        wait_for(deployment.launch(number, *settings).mode)
    assert [dial_warnings(server) for server in servers] == [[], [], []]

    servers[2].kill()
    wait_for_log(servers[0], f"Cannot connect to server 3 at {servers[2].quorum_address}")
    wait_for(deployment.launch(3, *settings).mode)
    wait_for_log(servers[0], "Connected to server 3.")
    # Server 2 was first down over five seconds ago, but has been connected since then.
    wait_for(deployment.launch(2, *settings).mode)
    assert len(dial_warnings(servers[0])) == 1
