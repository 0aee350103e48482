"""A member is started from an old copy of its disk, as after the rollback of a virtual machine."""

import re

import pytest

from harness import wait_for
from harness.deployment import number_of, wait_for_output
from harness.files import files_in, restore_files
from harness.formats import read_watermarks
from harness.members import leader_first, restart, stop
from harness.writers import assert_each_has, contents, missing_from, write_nodes


def copy_while_stopped(server):
    server.stop()
    return files_in(server.data)


def test_an_old_copy_loses_its_vote_when_a_peer_has_seen_it_further_on(cli, deployment):
    deployment.ensemble()
    leader, copied, witness = leader_first(deployment)
    names = write_nodes(leader, 5)
    copy = copy_while_stopped(copied)
    position = int(cli.json("inspect", copied.data)["zxid"], 16)
    restart(copied)
    names += write_nodes(leader, 5)
    wait_for(lambda: read_watermarks(witness.data).peers.get(number_of(copied), 0) > position + 1)
    witness.stop()
    names += write_nodes(leader, 20)
    stop(copied, leader)

    restore_files(copy, copied.data)
    restart(copied, witness)
    cli.wait_for_finding(copied, "because it was started from an old copy of its disk")
    assert (copied.mode(), witness.mode()) == (None, None)

    # The member records the finding, since the witness may be down at its next start.
    wait_for_output(copied, "old copy")
    copied.stop()
    assert "an old copy" in cli.json("inspect", copied.data, status=8)["problems"][-1]
    assert "an old copy" in cli.error("recover", copied.settings, "--yes", status=8)
    restart(copied, leader)
    assert_each_has([leader, copied, witness], names)


@pytest.fixture
def unnoticed(cli, deployment):
    """An old copy and a stale member form a quorum.

    Returns the third member, and the names of the nodes that only it holds.
    """
    deployment.ensemble()
    keeper, copied, stale = leader_first(deployment)
    assert_each_has([copied, stale], write_nodes(keeper, 5))
    stale.stop()
    copy = copy_while_stopped(copied)
    restart(copied)
    assert_each_has([keeper, copied], [])
    if keeper.mode() != "leader":
        cli("members", "lead", number_of(keeper), "-s", keeper.address)
    names = write_nodes(keeper, 20)
    epoch = keeper.zxid() >> 32
    stop(copied, keeper)
    restore_files(copy, copied.data)
    restart(copied, stale)
    assert_each_has([copied, stale], [])
    # A keeper with a later epoch than theirs would win an election, and the others would refuse it.
    while stale.zxid() >> 32 < epoch:
        stop(copied, stale)
        restart(copied, stale)
        assert_each_has([copied, stale], [])
    restart(keeper)
    wait_for_output(keeper, "KEEP this server's directories")
    return keeper, names


def others_than(deployment, keeper):
    return [server for server in deployment.servers.values() if server is not keeper]


def test_the_only_member_with_the_later_writes_keeps_them_and_says_so(cli, deployment, unnoticed):
    keeper, names = unnoticed
    others = others_than(deployment, keeper)
    for _ in range(2):
        finding = cli.wait_for_finding(others[0], "KEEP this server's directories")
        assert keeper.mode() is None
        assert cli.status(others[0])["health"] == "degraded"
        keeper.stop()
        last = cli.json("inspect", keeper.data)["zxid"]
        after, through = re.search(r"after zxid (\w+), up to (\w+),", finding).groups()
        assert int(after, 16) < int(through, 16) <= int(last, 16)
        assert names[-1] in cli.out("inspect", keeper.data, "--log")
        restart(keeper)
        wait_for_output(keeper, "KEEP this server's directories")

    stop(keeper, *others)
    for server in others:
        server.wipe()
    cli.recover(keeper)
    restart(keeper, *others)
    assert_each_has([keeper, *others], names)


def test_the_operator_may_give_those_writes_up(deployment, unnoticed):
    keeper, names = unnoticed
    keeper.stop()
    keeper.wipe()
    restart(keeper)
    wait_for(keeper.mode)
    assert missing_from(contents(keeper), names) == names
