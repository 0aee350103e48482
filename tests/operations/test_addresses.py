"""The addresses of the same members change, and the sessions are kept."""

import pytest

from harness import wait_for
from harness.load import live_session
from harness.members import MEMBERS, stop
from harness.writers import assert_each_has

RECONFIG = "reconfigEnabled=true"
with_and_without_reconfig = pytest.mark.parametrize("reconfig", ["true", "false"])


def move(deployment, number):
    """Gives the server another quorum address, for the zoo.cfg files that are written next."""
    deployment.server(number).quorum_address = f"127.0.0.{number + 1}:{deployment.port()}"


def assert_in_step(cli, deployment):
    servers = deployment.servers.values()

    def lines_in_force():
        return [
            member["line"] for member in cli.json("members", "-s", deployment.server(1).address)
        ]

    wait_for(lambda: lines_in_force() == deployment.lines(*MEMBERS))
    wait_for(lambda: cli.status(*servers)["health"] == "healthy")
    assert cli.status(*servers)["findings"] == []


@with_and_without_reconfig
def test_all_at_once(cli, deployment, reconfig):
    servers = deployment.ensemble(f"reconfigEnabled={reconfig}")
    with live_session(deployment, *MEMBERS) as wait_for_writes:
        stop(*servers)
        for number in MEMBERS:
            move(deployment, number)
        deployment.ensemble(f"reconfigEnabled={reconfig}")
        wait_for_writes()
        assert_in_step(cli, deployment)


@with_and_without_reconfig
def test_one_member_at_a_time(cli, deployment, reconfig):
    servers = deployment.ensemble(f"reconfigEnabled={reconfig}")
    with live_session(deployment, *MEMBERS) as wait_for_writes:
        for number in MEMBERS:
            move(deployment, number)
        for number in MEMBERS:
            deployment.server(number).stop()
            wait_for_writes()
            deployment.launch(number, *deployment.lines(*MEMBERS), f"reconfigEnabled={reconfig}")
            assert_each_has(servers, [])
            wait_for_writes()
        assert_in_step(cli, deployment)


def test_by_members_add_and_status_shows_the_files_that_are_out_of_step(cli, deployment):
    servers = deployment.ensemble(RECONFIG)
    with live_session(deployment, *MEMBERS) as wait_for_writes:
        for number in MEMBERS:
            other = servers[number % 3]
            deployment.server(number).stop()
            move(deployment, number)
            wait_for_writes()
            cli("members", "add", deployment.line(number), "--force", "-s", other.address)
            deployment.launch(number, *deployment.lines(*MEMBERS), RECONFIG)
            assert_each_has(servers, [])
            finding = cli.wait_for_finding(other, f"but {deployment.line(number)} is in force")
            assert "zoo.cfg that is out of step" in finding
        for number in MEMBERS:
            deployment.launch(number, *deployment.lines(*MEMBERS), RECONFIG)
            assert_each_has(servers, [])
        wait_for_writes()
        assert_in_step(cli, deployment)
