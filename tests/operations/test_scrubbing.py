"""An idle server finds bit rot in its files, and rewrites them from its memory."""

import pytest

from harness import wait_for
from harness.deployment import wait_for_output
from harness.files import flip, overwrite, segments, set_aside, snapshots, used_bytes
from harness.formats import read_watermarks
from harness.members import leader_first, restart, stop
from harness.usage import metric
from harness.wire import Session
from harness.writers import assert_each_has, write_nodes, zxid_of

SETTINGS = ["scrubIntervalMs=100", "4lw.commands.whitelist=srvr,mntr"]


def flip_middle(path):
    flip(path, used_bytes(path) // 2)


ROT = {
    "log": lambda data: flip_middle(segments(data)[-1]),
    "last record": lambda data: flip(segments(data)[-1], used_bytes(segments(data)[-1]) - 1),
    "lost log": lambda data: segments(data)[-1].unlink(),
    "snapshot": lambda data: flip_middle(snapshots(data)[-1]),
    "epochs": lambda data: flip_middle(data / "epochs"),
    "watermarks": lambda data: overwrite(data / "watermarks", 0, bytes(8192)),
}


def wait_for_passes(server, passes):
    target = metric(server.address, "covey_scrubs") + passes
    wait_for(lambda: metric(server.address, "covey_scrubs") >= target)


def write_and_wait_until_idle(cli, server, tmp_path):
    names = write_nodes(server, 20)
    cli("backup", tmp_path / "backup", "-s", server.address)  # This makes a snapshot.
    names += write_nodes(server, 20)
    last = zxid_of(server, names[-1])
    wait_for(lambda: read_watermarks(server.data).synced_zxid > last)
    wait_for_passes(server, 2)
    assert metric(server.address, "covey_damaged_files") == 0
    return names


@pytest.mark.parametrize("rot", ROT.values(), ids=ROT)
def test_a_single_server_repairs_itself(cli, deployment, tmp_path, rot):
    server = deployment.standalone(*SETTINGS)
    names = write_and_wait_until_idle(cli, server, tmp_path)
    rot(server.data)
    wait_for_output(server, "A new file will take its place")
    wait_for_passes(server, 2)
    assert metric(server.address, "covey_damaged_files") == 1
    server.stop()
    assert cli.json("inspect", server.data)["problems"] == []
    assert_each_has([deployment.standalone()], names)


def test_members_repair_themselves_without_an_election(cli, deployment, tmp_path):
    deployment.ensemble(*SETTINGS)
    servers = leader_first(deployment)
    names = write_and_wait_until_idle(cli, servers[0], tmp_path)
    assert_each_has(servers, names)
    for server in servers:
        ROT["log"](server.data)
    for server in servers:
        wait_for(lambda server=server: set_aside(server.data))
        wait_for_passes(server, 2)
    assert leader_first(deployment) == servers
    stop(*servers)
    for server in servers:
        assert cli.json("inspect", server.data)["problems"] == []
    restart(*servers)
    assert_each_has(servers, names)


def test_purging_under_load_is_not_taken_for_rot(deployment):
    small_files = [
        "snapshotLogBytes=1024",
        "logSegmentBytes=4096",
        "autopurge.snapRetainCount=1",
        "historyRetentionBytes=0",
    ]
    server = deployment.standalone(*SETTINGS, *small_files)
    with Session(server.address) as session:
        while metric(server.address, "covey_scrubs") < 10:
            session.set("/", bytes(2000))
    assert metric(server.address, "covey_damaged_files") == 0
