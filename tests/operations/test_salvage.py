"""`covey recover --salvage` keeps what is intact, and says what is lost."""

import re

from harness.exit_status import DAMAGED, NOT_FOUND
from harness.files import files_in, flip, segments, set_aside, snapshots
from harness.members import leave_one_behind, restart, stop
from harness.writers import assert_each_has, contents, missing_from, write_nodes, zxid_of


def test_it_keeps_exactly_the_writes_before_the_damage(cli, deployment):
    server = deployment.standalone()
    names = write_nodes(server, 60)
    kept, last = (hex(zxid_of(server, names[index])) for index in (39, 59))
    server.stop()
    segment = segments(server.data)[-1]
    flip(segment, segment.read_bytes().index(names[40].encode()))
    damaged = files_in(server.data)
    advice = cli.json("inspect", server.data, status=DAMAGED)["advice"]
    assert f"intact only up to zxid {kept}." in advice

    unconfirmed = cli("recover", server.settings, "--salvage", status=None)
    assert unconfirmed.returncode != 0
    lost = re.search(r"after zxid (\w+), up to (\w+), are LOST", unconfirmed.stderr.decode())
    assert lost[1] == kept
    assert int(lost[2], 16) >= int(last, 16)
    assert files_in(server.data) == damaged

    cli.recover(server, "--salvage")
    assert [path.read_bytes() for path in set_aside(server.data)] == [damaged[segment]]
    assert cli.json("inspect", server.data)["problems"] == []
    assert missing_from(contents(deployment.standalone()), names) == names[40:]


def test_it_keeps_a_snapshot_whose_log_is_gone(cli, deployment, tmp_path):
    server = deployment.standalone()
    names = write_nodes(server, 10)
    cli("backup", tmp_path / "backup", "-s", server.address)
    later = write_nodes(server, 10)
    server.stop()
    assert snapshots(server.data)
    for segment in segments(server.data):
        segment.unlink()
    assert "are LOST" in cli.recover(server, "--salvage")
    assert missing_from(contents(deployment.standalone()), names + later) == later


def test_the_best_of_three_damaged_members_becomes_the_history(cli, deployment):
    best, other, stale, names = leave_one_behind(deployment)
    for server, name in ((best, names[-1]), (other, names[30]), (stale, names[5])):
        segment = segments(server.data)[-1]
        flip(segment, segment.read_bytes().index(name.encode()))
    restart(best, other, stale)
    cli.wait_for_finding(best, "covey recover")

    best.stop()
    assert "are LOST" in cli.recover(best, "--salvage")
    restart(best)
    assert_each_has([best, other, stale], names[:-1])


def test_it_reads_the_files_that_a_member_has_set_aside(cli, deployment):
    leader, member, stale, names = leave_one_behind(deployment)
    segment = segments(member.data)[-1]
    flip(segment, segment.read_bytes().index(names[-1].encode()))
    restart(leader, stale, member)
    assert_each_has([member], names)
    stop(member, stale, leader)

    # Now everything is lost but the files that were set aside.
    for path in [*segments(member.data), *snapshots(member.data)]:
        path.unlink()
    leader.wipe()
    stale.wipe()
    assert "*.damaged files" in cli.json("inspect", member.data, status=DAMAGED)["advice"]
    assert "--salvage" in cli.error("recover", member.settings, "--yes", status=DAMAGED)
    message = cli.recover(member, "--salvage")
    assert "files that it had set aside" in message
    assert "are LOST" in message
    restart(member, leader, stale)
    assert_each_has([member, leader, stale], names[:-1])


def test_it_never_starts_an_empty_cluster(cli, deployment):
    server = deployment.standalone()
    write_nodes(server, 5)
    server.stop()
    flip(segments(server.data)[0], 0)
    before = files_in(server.data)
    message = cli.error("recover", server.settings, "--salvage", "--yes", status=DAMAGED)
    assert "the cluster would start empty" in message
    assert files_in(server.data) == before

    server.wipe()
    message = cli.error("recover", server.settings, "--salvage", "--yes", status=NOT_FOUND)
    assert "the cluster would start empty" in message
