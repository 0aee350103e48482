"""A single server grows to an ensemble and shrinks back, with no write or session lost."""

import pytest

from faults.members import MEMBERS, stop
from faults.writers import assert_each_has, write_nodes
from harness import wait_for
from harness.files import files_in
from operations.load import live_session

RECONFIG = "reconfigEnabled=true"


def grow(site, *settings):
    site.server(1).stop()
    return site.ensemble(*settings)


def shrink(cli, site, survivor):
    server = site.server(survivor)
    for number in set(MEMBERS) - {survivor}:
        wait_for(lambda: cli.status(server)["health"] == "healthy")
        cli("members", "remove", number, "-s", server.address)
        site.server(number).stop()
        site.server(number).wipe()
    server.stop()
    assert wait_for(site.launch(survivor).mode) == "standalone"


@pytest.mark.parametrize("settings", [[], [RECONFIG]], ids=["fixed", "reconfig"])
def test_growing_by_editing_the_lines(cli, site, settings):
    names = write_nodes(site.standalone(), 20)
    with live_session(site, *MEMBERS) as wait_for_writes:
        servers = grow(site, *settings)
        wait_for_writes()
        assert_each_has(servers, names)
        wait_for(lambda: cli.status(*servers)["health"] == "healthy")
        servers[0].kill()
        wait_for_writes()


def test_growing_and_shrinking_twice(cli, site):
    names = write_nodes(site.standalone(), 20)
    with live_session(site, *MEMBERS) as wait_for_writes:
        for survivor in (1, 3):
            assert_each_has(grow(site, RECONFIG), names)
            wait_for_writes()
            shrink(cli, site, survivor)
            wait_for_writes()
            assert_each_has([site.server(survivor)], names)
            names += write_nodes(site.server(survivor), 5)


def test_growing_waits_for_every_voter_and_can_be_undone_until_then(cli, site):
    first = site.standalone()
    names = write_nodes(first, 5)
    first.stop()
    servers = [site.launch(number, *site.lines(*MEMBERS)) for number in (1, 2)]
    cli.wait_for_finding(first, "once all 3 voters are present; server 3 is not connected")
    stop(*servers)
    assert_each_has([site.standalone()], names)


def test_dropping_the_lines_of_other_voters_is_refused(site):
    servers = site.ensemble(RECONFIG)
    names = write_nodes(servers[0], 5)
    stop(*servers)
    before = files_in(servers[0].data)
    assert "first take the others out with `covey members remove`" in site.refusal(1)
    assert files_in(servers[0].data) == before
    assert_each_has(site.ensemble(RECONFIG), names)
