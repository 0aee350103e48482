"""A single server grows to an ensemble and shrinks back, with no write or session lost."""

import pytest

from harness import wait_for
from harness.files import files_in
from harness.load import live_session
from harness.members import MEMBERS, stop
from harness.writers import assert_each_has, write_nodes

RECONFIG = "reconfigEnabled=true"


def grow(deployment, *settings):
    deployment.server(1).stop()
    return deployment.ensemble(*settings)


def shrink(cli, deployment, survivor):
    server = deployment.server(survivor)
    for number in set(MEMBERS) - {survivor}:
        wait_for(lambda: cli.status(server)["health"] == "healthy")
        cli("members", "remove", number, "-s", server.address)
        deployment.server(number).stop()
        deployment.server(number).wipe()
    server.stop()
    assert wait_for(deployment.launch(survivor).mode) == "standalone"


@pytest.mark.parametrize("settings", [[], [RECONFIG]], ids=["fixed", "reconfig"])
def test_growing_by_editing_the_lines(cli, deployment, settings):
    names = write_nodes(deployment.standalone(), 20)
    with live_session(deployment, *MEMBERS) as wait_for_writes:
        servers = grow(deployment, *settings)
        wait_for_writes()
        assert_each_has(servers, names)
        wait_for(lambda: cli.status(*servers)["health"] == "healthy")
        servers[0].kill()
        wait_for_writes()


def test_growing_and_shrinking_twice(cli, deployment):
    names = write_nodes(deployment.standalone(), 20)
    with live_session(deployment, *MEMBERS) as wait_for_writes:
        for survivor in (1, 3):
            assert_each_has(grow(deployment, RECONFIG), names)
            wait_for_writes()
            shrink(cli, deployment, survivor)
            wait_for_writes()
            assert_each_has([deployment.server(survivor)], names)
            names += write_nodes(deployment.server(survivor), 5)


def test_growing_waits_for_every_voter_and_can_be_undone_until_then(cli, deployment):
    first = deployment.standalone()
    names = write_nodes(first, 5)
    first.stop()
    servers = [deployment.launch(number, *deployment.lines(*MEMBERS)) for number in (1, 2)]
    cli.wait_for_finding(first, "once all 3 voters are present; server 3 is not connected")
    stop(*servers)
    assert_each_has([deployment.standalone()], names)


def test_dropping_the_lines_of_other_voters_is_refused(deployment):
    servers = deployment.ensemble(RECONFIG)
    names = write_nodes(servers[0], 5)
    stop(*servers)
    before = files_in(servers[0].data)
    assert "first take the others out with `covey members remove`" in deployment.refusal(1)
    assert files_in(servers[0].data) == before
    assert_each_has(deployment.ensemble(RECONFIG), names)
