"""The addresses of the same members change, and the sessions are kept."""

import pytest

from faults.members import MEMBERS, stop
from faults.writers import assert_each_has
from harness import wait_for
from operations.load import live_session

RECONFIG = "reconfigEnabled=true"
with_and_without_reconfig = pytest.mark.parametrize("reconfig", ["true", "false"])


def move(site, number):
    """Gives its line another host and port, for the zoo.cfg that is written next."""
    site.server(number).quorum_address = f"127.0.0.{number + 1}:{site.port()}"


def assert_in_step(cli, site):
    servers = site.servers.values()

    def lines_in_force():
        return [member["line"] for member in cli.json("members", "-s", site.server(1).address)]

    wait_for(lambda: lines_in_force() == site.lines(*MEMBERS))
    wait_for(lambda: cli.status(*servers)["health"] == "healthy")
    assert cli.status(*servers)["findings"] == []


@with_and_without_reconfig
def test_all_at_once(cli, site, reconfig):
    servers = site.ensemble(f"reconfigEnabled={reconfig}")
    with live_session(site, *MEMBERS) as wait_for_writes:
        stop(*servers)
        for number in MEMBERS:
            move(site, number)
        site.ensemble(f"reconfigEnabled={reconfig}")
        wait_for_writes()
        assert_in_step(cli, site)


@with_and_without_reconfig
def test_one_member_at_a_time(cli, site, reconfig):
    servers = site.ensemble(f"reconfigEnabled={reconfig}")
    with live_session(site, *MEMBERS) as wait_for_writes:
        for number in MEMBERS:
            move(site, number)
        for number in MEMBERS:
            site.server(number).stop()
            wait_for_writes()
            site.launch(number, *site.lines(*MEMBERS), f"reconfigEnabled={reconfig}")
            assert_each_has(servers, [])
            wait_for_writes()
        assert_in_step(cli, site)


def test_by_members_add_and_status_shows_the_files_that_are_out_of_step(cli, site):
    servers = site.ensemble(RECONFIG)
    with live_session(site, *MEMBERS) as wait_for_writes:
        for number in MEMBERS:
            other = servers[number % 3]
            site.server(number).stop()
            move(site, number)
            wait_for_writes()
            cli("members", "add", site.line(number), "--force", "-s", other.address)
            site.launch(number, *site.lines(*MEMBERS), RECONFIG)
            assert_each_has(servers, [])
            finding = cli.wait_for_finding(other, f"but {site.line(number)} is in force")
            assert "zoo.cfg that is out of step" in finding
        for number in MEMBERS:
            site.launch(number, *site.lines(*MEMBERS), RECONFIG)
            assert_each_has(servers, [])
        wait_for_writes()
        assert_in_step(cli, site)
