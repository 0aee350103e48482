"""A snapshot is wrong although its checksums are right, as a bug or bad memory would leave it."""

from harness import wait_for
from harness.deployment import wait_for_output
from harness.exit_status import DAMAGED
from harness.files import files_in, segments, set_aside, snapshots
from harness.formats import replace_in_blocks
from harness.members import leader_first, restart
from harness.writers import assert_each_has, write_nodes


def test_a_leader_replaces_a_snapshot_that_a_follower_finds_malformed(cli, deployment, tmp_path):
    deployment.ensemble(
        "autopurge.snapRetainCount=1",
        "historyRetentionBytes=0",
        "logSegmentBytes=4096",
        "historyBytes=0",
    )
    leader, _, empty = leader_first(deployment)
    cli("create", "/parent/child", "--parents", "-s", leader.address)
    names = write_nodes(leader, 50)
    empty.stop()
    empty.wipe()
    cli("backup", tmp_path / "backup", "-s", leader.address)  # This makes a snapshot.
    wait_for(lambda: not segments(leader.data)[0].name.endswith("0" * 16))
    replace_in_blocks(snapshots(leader.data)[-1], b"/parent/child", b"/absent/child")

    restart(empty)
    wait_for_output(leader, "A new file will take its place")
    assert_each_has([empty], names)
    assert cli.out("ls", "/parent", "-s", empty.address).split() == ["child"]


def test_files_that_a_majority_has_outvoted_are_never_replayed(cli, deployment, tmp_path):
    servers = deployment.ensemble()
    wrong = leader_first(deployment)[1]
    cli("create", "/value", "right", "-s", wrong.address)
    cli("backup", tmp_path / "backup", "-s", wrong.address)
    wrong.stop()
    replace_in_blocks(snapshots(wrong.data)[-1], b"right", b"wrong")
    outvoted = files_in(wrong.data)

    # The server is killed after it has recorded the mismatch, and before it sets a file aside.
    # The delay lets the log's own thread write its last line.
    renames = "rename,renameat,renameat2"
    fault = "error=EIO:signal=KILL:delay_enter=300000"
    kill = ["-e", f"inject={renames}:{fault}", "-P", snapshots(wrong.data)[-1].name]
    wrong.start(["strace", "-Dfqq", "-o", "/dev/null", *kill, "covey", "server"])
    wrong.process.wait(timeout=30)
    assert "a majority holds other data" in wrong.output()
    assert set_aside(wrong.data) == []
    problems = cli.json("inspect", wrong.data, status=DAMAGED)["problems"]
    assert "has found that its data is wrong" in problems[-1]

    restart(wrong)
    wait_for(wrong.mode)
    wait_for_output(wrong, "found to be wrong before this start")
    assert cli.out("get", "/value", "-s", wrong.address) == "right"
    assert {path.read_bytes() for path in set_aside(wrong.data)} >= {
        content for path, content in outvoted.items() if path.name.startswith("snapshot.")
    }
    assert_each_has(servers, [])
