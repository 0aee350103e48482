"""Servers go from one release to the other one at a time, and no client loses anything."""

import pytest

from harness import wait_for
from harness.usage import metric
from harness.wire import Op, Session

SHORT_LOG = (
    "historyBytes=0",
    "logSegmentBytes=4096",
    "snapshotLogBytes=65536",
    "autopurge.snapRetainCount=1",
)


@pytest.fixture(params=["plain", "key and reconfig"])
def settings(request, old, tmp_path):
    if request.param == "plain":
        return []
    old.run("keygen", tmp_path / "key")
    return [f"quorum.keyFile={tmp_path / 'key'}", "reconfigEnabled=true"]


@pytest.mark.parametrize("leaders_turn", [0, 1, 2])
def test_upgrade_go_back_and_upgrade_again(bootstrap, old, new, settings, leaders_turn):
    with bootstrap(old, *settings) as cluster:
        for release in (new, old, new):
            waiting = list(cluster.servers)
            for turn in range(3):
                # A restart may move the leadership, so it is put where this order needs it.
                if turn <= leaders_turn and cluster.leader() is not waiting[leaders_turn - turn]:
                    cluster.lead(waiting[leaders_turn - turn], release)
                cluster.replace([waiting.pop(0)], release)


def test_every_member_of_a_mixed_ensemble_can_lead(bootstrap, old, new, settings):
    with bootstrap(old, *settings) as cluster:
        for server in cluster.servers[:2]:
            cluster.replace([server], new)
            for tool in (old, new):
                for transferee in [*cluster.followers(), cluster.leader()]:
                    cluster.lead(transferee, tool)


def test_a_mixed_ensemble_outlives_a_killed_leader_of_either_release(bootstrap, old, new):
    with bootstrap(old) as cluster:
        first, second, _ = cluster.servers
        cluster.replace([first], new)
        for server, release in ((first, new), (second, old)):
            cluster.lead(server, release)
            server.kill()
            cluster.check()
            cluster.start(server, release)


def purge_the_log(leader):
    """Writes until the leader has purged all the log that it has now."""
    wanted = metric(leader.address, "covey_snapshots") + 3
    with Session(leader.address) as session:
        session.create("/filler")

        def has_enough_snapshots():
            session.set("/filler", bytes(100_000))
            return metric(leader.address, "covey_snapshots") >= wanted

        wait_for(has_enough_snapshots)
        session.call(Op.CLOSE_SESSION)


@pytest.mark.parametrize("disk", ["behind", "empty"])
@pytest.mark.parametrize(("sender", "receiver"), [("old", "new"), ("new", "old")])
def test_a_member_catches_up_by_snapshot(bootstrap, releases, sender, receiver, disk):
    sender, receiver = releases[sender], releases[receiver]
    with bootstrap(releases["old"], *SHORT_LOG) as cluster:
        *others, late = cluster.servers
        cluster.replace(others, sender)
        cluster.replace([late], receiver)
        late.stop()
        if disk == "empty":
            late.wipe()
        purge_the_log(cluster.leader())
        cluster.start(late, receiver)
        assert metric(late.address, "covey_snap_syncs") >= 1

        # The member can lead from what it stored, and the other release can start from that.
        cluster.lead(late, receiver)
        cluster.replace([late], sender)
