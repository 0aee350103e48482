"""Reads of one file fail with EIO, which strace injects."""

import subprocess

import pytest

from harness import ensemble, wait_for
from harness.deployment import number_of, wait_for_output
from harness.files import files_in, segments, set_aside, snapshots
from harness.members import leader_first
from harness.writers import assert_each_has, write_nodes

SNAPSHOTS = "snapshotLogBytes=4096"


@pytest.fixture(autouse=True)
def _needs_tracing():
    if subprocess.run(["strace", "-o", "/dev/null", "true"], check=False).returncode:
        pytest.skip("no process can be traced here")


def unreadable(path, when="1+"):
    """Returns a server's command under strace. With -D the server stays our own child."""
    inject = f"inject=pread64:error=EIO:when={when}"
    return ["strace", "-Dfqq", "-o", "/dev/null", "-P", path, "-e", inject, *ensemble.covey()]


def test_a_member_that_cannot_read_its_log_is_filled_by_the_leader(deployment):
    servers = deployment.ensemble()
    names = write_nodes(servers[0], 20)
    member = leader_first(deployment)[1]
    assert_each_has([member], names)
    member.stop()
    segment = segments(member.data)[-1]
    member.start(unreadable(segment))
    assert_each_has(servers, names)
    wait_for_output(member, "Input/output error")
    assert [path.stem for path in set_aside(member.data)] == [segment.name]


def test_a_single_server_that_cannot_read_its_log_refuses_and_changes_nothing(deployment):
    server = deployment.standalone()
    names = write_nodes(server, 20)
    server.stop()
    before, segment = files_in(server.data), segments(server.data)[-1]
    server.start(unreadable(segment))
    assert server.process.wait(timeout=30) == 1
    assert segment.name in server.output()
    assert "Input/output error" in server.output()
    assert files_in(server.data) == before

    server.start(unreadable(segment, when="1"))  # One failure alone is not damage.
    assert_each_has([server], names)
    assert set_aside(server.data) == []


def test_a_single_server_that_cannot_read_its_snapshot_uses_an_older_one(deployment):
    server = deployment.standalone(SNAPSHOTS)
    names = []
    while len(snapshots(server.data)) < 2:
        names += write_nodes(server, 20)
    server.stop()
    server.start(unreadable(snapshots(server.data)[-1]))
    assert_each_has([server], names)
    wait_for_output(server, "trying an older snapshot")


def test_a_running_leader_replaces_a_snapshot_that_it_cannot_send(deployment):
    settings = [
        SNAPSHOTS,
        "logSegmentBytes=4096",
        "historyBytes=0",
        "autopurge.snapRetainCount=1",
        "historyRetentionBytes=0",
    ]
    deployment.ensemble(*settings)
    leader, other, empty = leader_first(deployment)
    names = write_nodes(leader, 100)
    wait_for(lambda: not segments(leader.data)[0].name.endswith("0" * 16))
    empty.stop()
    empty.wipe()
    leader.stop()
    other.stop()
    # The start reads the snapshot too, so the errors begin later, when strace attaches.
    for server in (leader, other):
        deployment.launch(number_of(server), *deployment.lines(1, 2, 3), *settings[1:])
    leader = deployment.server(deployment.leader())
    trace = ["strace", "-f", "-o", "/dev/null", "-e", "inject=pread64:error=EIO"]
    trace += ["-P", snapshots(leader.data)[-1], "-p", str(leader.process.pid)]
    with subprocess.Popen(trace, stderr=subprocess.PIPE, text=True) as tracer:
        try:
            if "attached" not in tracer.stderr.readline():
                pytest.skip("a running process cannot be traced here")
            empty.start(ensemble.covey())
            wait_for_output(leader, "A new file will take its place")
            assert_each_has([empty, leader], names)
        finally:
            tracer.terminate()
